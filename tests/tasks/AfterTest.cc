// Tests of `after`.

#include "tests/harness/Harness.hh"

#include <cstdint>
#include <stdexcept>
#include <vector>

namespace test {
namespace {

using PTL::async;
using PTL::Future;

TEST(After, DelaysTaskAndLeavesFuturesValid) {
    TestPool pool(2);
    PTL::Promise<int> promise;
    Future<int> single_input = promise.get_future();
    std::vector<Future<int>> vector_input;
    vector_input.push_back(async(pool, [] { return 2; }));
    const auto add_inputs = [&](int addend) {
        return single_input.get() + vector_input[0].get() + addend;
    };
    auto sum = async(pool, PTL::after(single_input, vector_input), add_inputs, 4);
    EXPECT_FALSE(sum.wait_for(20ms));
    promise.set_value(1);
    EXPECT_EQ(sum.get(), 7);
    EXPECT_EQ(async(pool, PTL::after(), [] { return 8; }).get(), 8);
}

TEST(After, PropagatesExceptionAndSkipsTask) {
    TestPool pool(1);
    auto failed = async(pool, [] { throw std::runtime_error("no input"); });
    auto skipped = async(pool, PTL::after(failed), [] { ADD_FAILURE(); });
    EXPECT_THAT([&] { skipped.get(); }, throws_with_message<std::runtime_error>("no input"));
    EXPECT_THAT([&] { failed.get(); }, throws_with_message<std::runtime_error>("no input"));
}

TEST(After, BuildsGraphThatSingleWorkerCanWaitFor) {
    TestPool pool(1);
    std::vector<std::uint64_t> sequence(80, 1);
    run_on_pool(pool, [&] {
        std::vector<Future<void>> steps;
        while (steps.size() < 2) steps.push_back(async([] {}));
        for (std::size_t i = 2; i < sequence.size(); ++i) {
            steps.push_back(async(PTL::after(steps[i - 1], steps[i - 2]),
                                  [&, i] { sequence[i] = sequence[i - 1] + sequence[i - 2]; }));
        }
        steps.back().get();
    });
    EXPECT_EQ(sequence.back(), 23'416'728'348'467'685U);  // The 80th Fibonacci number.
}

}  // namespace
}  // namespace test
