// Tests of `async_for` and `async_repeat`.

#include "tests/harness/Harness.hh"

#include <atomic>
#include <stdexcept>
#include <vector>

namespace test {
namespace {

PTL_TEST_ON_POOLS(AsyncLoops);

TEST_P(AsyncLoops, CompleteAfterReturnedFuturesOfAllIndices) {
    std::vector<int> call_counts(50);
    PTL::Promise<void> promise;
    const auto dependency = promise.get_future();
    auto loop = PTL::async_for(pool, -10, 40, [&](int index) {
        return PTL::async(PTL::after(dependency),
                          [&, index] { ++call_counts.at(static_cast<std::size_t>(index) + 10); });
    });
    run_on_pool(pool, [] {});
    EXPECT_FALSE(loop.ready());
    promise.set_value();
    loop.get();
    EXPECT_THAT(call_counts, testing::Each(1));
    EXPECT_TRUE(PTL::async_for(pool, 3, 0, [](int /*index*/) { FAIL(); }).ready());
}

TEST_P(AsyncLoops, RepeatSequentiallyWithoutStackGrowth) {
    constexpr int iteration_count = is_sanitized_build ? 2000 : 100'000;
    int started_count = 0;
    int completed_count = 0;
    const auto start_iteration = [&] {
        EXPECT_EQ(started_count++, completed_count);
        if (started_count % 3 != 0) return PTL::async([&] { return ++completed_count; });
        return PTL::make_ready_future(++completed_count);
    };
    run_on_pool(pool, [&] { PTL::async_repeat(iteration_count, start_iteration).get(); });
    EXPECT_EQ(completed_count, iteration_count);
    PTL::async_repeat(pool, 5, [&] { ++completed_count; }).get();
    PTL::async_repeat(pool, -1, [&] { ++completed_count; }).get();
    EXPECT_EQ(completed_count, iteration_count + 5);
}

TEST_P(AsyncLoops, PropagateExceptionOfIteration) {
    int call_count = 0;
    const auto start_iteration = [&] {
        return PTL::async([&] {
            if (++call_count == 3) throw std::runtime_error("third call");
        });
    };
    EXPECT_THAT([&] { PTL::async_repeat(pool, 9, start_iteration).get(); },
                throws_with_message<std::runtime_error>("third call"));
    EXPECT_EQ(call_count, 3);
    call_count = 2;
    const auto body = [&](int /*index*/) { return start_iteration(); };
    EXPECT_THAT([&] { PTL::async_for(pool, 0, 1, body).get(); },
                throws_with_message<std::runtime_error>("third call"));
}

TEST_P(AsyncLoops, WaitForStartedTasksBeforeThrowing) {
    class ThrowingCopyBody {
    public:
        ThrowingCopyBody(int& remaining_copy_count, std::atomic<int>& completed_count)
            : remaining_copy_count_(remaining_copy_count), completed_count_(completed_count) {}
        ThrowingCopyBody(ThrowingCopyBody&&) = default;
        ThrowingCopyBody(const ThrowingCopyBody& other)
            : ThrowingCopyBody(other.remaining_copy_count_, other.completed_count_) {
            if (remaining_copy_count_-- == 0) throw std::runtime_error("copy failed");
        }
        void operator()(int /*index*/) const {
            sleep_for_observation_window();  // Gives `async_for` the chance to throw too early.
            ++completed_count_;
        }

    private:
        int& remaining_copy_count_;
        std::atomic<int>& completed_count_;
    };
    int remaining_copy_count = 2;
    std::atomic<int> completed_count{0};
    EXPECT_THROW(
        PTL::async_for(pool, 0, 9, ThrowingCopyBody(remaining_copy_count, completed_count)),
        std::runtime_error);
    EXPECT_EQ(completed_count.load(), 2);
}

TEST_P(AsyncLoops, RunAsPipelineStage) {
    std::vector<int> output_order;
    std::atomic<int> iteration_count{0};
    const auto repeat = [&](int count) {
        return PTL::async_repeat(count, [&] { ++iteration_count; });
    };
    PTL::parallel_pipeline(pool, 2, PTL::index_source(1, 5), PTL::parallel_stage(repeat),
                           PTL::serial_stage([&](int count) { output_order.push_back(count); }));
    EXPECT_THAT(output_order, ElementsAre(1, 2, 3, 4));
    EXPECT_EQ(iteration_count.load(), 10);
}

}  // namespace
}  // namespace test
