// Tests of `async` and `Future`: values, timeouts and futures that tasks return.

#include "tests/harness/Harness.hh"

#include <chrono>
#include <memory>
#include <stdexcept>

namespace test {
namespace {

using PTL::async;
using PTL::Future;
using PTL::Promise;

PTL_TEST_ON_POOLS(Futures);

TEST_P(Futures, CarryMoveOnlyValues) {
    const auto double_value = [](std::unique_ptr<int> value) {
        return std::make_unique<int>(*value * 2);
    };
    EXPECT_EQ(*async(pool, double_value, std::make_unique<int>(5)).then(double_value).get(), 20);
}

TEST_P(Futures, ThrowWhenUsedAfterConsumption) {
    const auto throws_empty_future = throws_with_message<std::logic_error>("Future is empty");
    Future<int> future = async(pool, [] { return 1; });
    future.wait();
    EXPECT_TRUE(future.ready());
    EXPECT_EQ(future.get(), 1);
    EXPECT_FALSE(future.valid());
    EXPECT_THAT([&] { future.get(); }, throws_empty_future);
    EXPECT_THAT([&] { future.then([](int /*value*/) {}); }, throws_empty_future);
    EXPECT_THAT([&] { run_on_pool(pool, [] { return Future<int>(); }); }, throws_empty_future);
}

TEST_P(Futures, TimeOutOnWorkersAndExternalThreads) {
    Promise<void> promise;
    const Future<void> future = promise.get_future().then(pool, [] {});
    EXPECT_FALSE(future.wait_for(-1s));
    EXPECT_FALSE(future.wait_for(2ms));
    EXPECT_FALSE(run_on_pool(pool, [&] { return future.wait_for(2ms); }));
    promise.set_value();
    EXPECT_TRUE(future.wait_for(std::chrono::hours::max()));
    EXPECT_TRUE(run_on_pool(pool, [] { return async([] {}).wait_for(default_timeout); }));
}

TEST_P(Futures, RetainClosureUntilReturnedFutureCompletes) {
    Promise<int> promise;
    Latch task_started;
    const auto token = std::make_shared<int>();
    Future<int> outer = async(pool, [&task_started, token, inner = promise.get_future()]() mutable {
        task_started.arrive();
        return std::move(inner);
    });
    task_started.wait();
    wait_until_workers_park(pool);
    EXPECT_EQ(token.use_count(), 2);
    promise.set_value(9);
    EXPECT_EQ(outer.get(), 9);
    EXPECT_EQ(token.use_count(), 1);
}

/// Returns 77 through `depth` tasks, each of which returns the future of the next.
Future<int> start_recursive_tasks(int depth) {
    return async([depth] {
        return depth == 0 ? async([] { return 77; }) : start_recursive_tasks(depth - 1);
    });
}

TEST_P(Futures, UnwrapDeepRecursionWithoutStackGrowth) {
    EXPECT_EQ(async(pool, start_recursive_tasks, 100'000).get(), 77);
}

}  // namespace
}  // namespace test
