// Tests of `Future::then`, and of where and when a task runs once its input completes.

#include "tests/harness/Harness.hh"

#include <memory>
#include <tuple>
#include <vector>

namespace test {
namespace {

using PTL::async;
using PTL::Future;
using PTL::Promise;

PTL_TEST_ON_POOLS(Continuations);

TEST_P(Continuations, RunOnPoolOfInputUnlessPoolIsGiven) {
    TestPool other_pool(1);
    EXPECT_EQ(async(other_pool, [] {}).then(get_current_pool).get(), &other_pool);
    EXPECT_EQ(async(pool, [] {}).then(other_pool, get_current_pool).get(), &other_pool);
}

TEST_P(Continuations, AcceptTupleOrItsElements) {
    const auto make_tuple_future = [] {
        return PTL::when_all(PTL::make_ready_future(std::make_unique<int>(2)),
                             PTL::make_ready_future(), PTL::make_ready_future(3));
    };
    const auto multiply = [](std::unique_ptr<int> left, int right) { return *left * right; };
    const auto get_second = [](auto tuple) { return std::get<1>(tuple); };
    EXPECT_EQ(make_tuple_future().then(pool, multiply).get(), 6);
    EXPECT_EQ(make_tuple_future().then(pool, get_second).get(), 3);
}

TEST(Continuations, RunConcurrentlyAfterSharedInput) {
    TestPool pool(3);
    Latch input_started;
    Latch input_released;
    Latch all_running(3);
    const Future<void> input = async(pool, [&] {
        input_started.arrive();
        input_released.wait();
    });
    std::vector<Future<void>> dependents;
    while (dependents.size() < 3) {
        dependents.push_back(
            async(pool, PTL::after(input), [&] { all_running.arrive_and_wait(); }));
    }
    input_started.wait();
    wait_until_workers_park(pool, 1);
    input_released.arrive();
    PTL::when_all(std::move(dependents)).get();
}

TEST(Continuations, StartWhileDestructorOfInputValueBlocks) {
    Latch input_released;
    Latch dependent_started;
    TestPool pool(2);
    const auto blocking_deleter = [](Latch* latch) { latch->wait(); };
    auto input = async(pool, [&] {
        input_released.wait();
        return std::unique_ptr<Latch, decltype(blocking_deleter)>(&dependent_started,
                                                                  blocking_deleter);
    });
    auto dependent = async(pool, PTL::after(input), [&] { dependent_started.arrive(); });
    input = {};
    input_released.arrive();
    EXPECT_TRUE(dependent.wait_for(default_timeout / 2));
}

TEST(Continuations, DoNotStarveOtherTasksInLongChain) {
    constexpr int chain_length = 200'000;
    TestPool pool(1);
    Promise<void> start;
    int completed_count = 0;
    Future<int> count_seen_by_other_task;
    Future<void> chain = start.get_future().then(
        pool, [&] { count_seen_by_other_task = async([&] { return completed_count; }); });
    for (int i = 0; i < chain_length; ++i) chain = chain.then([&] { ++completed_count; });
    start.set_value();
    chain.get();
    EXPECT_LT(count_seen_by_other_task.get(), chain_length);
}

TEST(Continuations, AreNotRunByWorkerWaitingForTheirInput) {
    TestPool pool(1);
    bool has_run = false;
    Future<void> dependent;
    run_on_pool(pool, [&] {
        Future<void> input = async([] {});
        dependent = async(PTL::after(input), [&] { has_run = true; });
        input.get();
        EXPECT_FALSE(has_run);
    });
    dependent.get();
    EXPECT_TRUE(has_run);
}

}  // namespace
}  // namespace test
