// Tests of coroutines that await and return futures.

#include "tests/harness/Harness.hh"

#include <coroutine>
#include <memory>
#include <stdexcept>

namespace test {
namespace {

using PTL::Future;

PTL_TEST_ON_POOLS(Coroutines);

Future<int> compute_fibonacci_with_coroutines(int n) {
    if (n < 2) co_return n;
    Future<int> first = PTL::async(compute_fibonacci_with_coroutines, n - 1);
    const int second = co_await compute_fibonacci_with_coroutines(n - 2);
    co_return co_await first + second;
}

TEST_P(Coroutines, AwaitAndReturnFutures) {
    EXPECT_EQ(PTL::async(pool, compute_fibonacci_with_coroutines, 15).get(), 610);
}

Future<void> increment_until(PTL::ThreadPool& pool, int& count, int limit) {
    while (count < limit) count = co_await PTL::async(pool, [&count] { return count + 1; });
}

TEST_P(Coroutines, ResumeRepeatedlyInWaitingTaskWithoutStackGrowth) {
    int count = 0;
    run_on_pool(pool, [&] { increment_until(pool, count, 30'000).get(); });
    EXPECT_EQ(count, 30'000);
}

Future<PTL::ThreadPool*> get_pool_after(Future<void> future, Latch* started) {
    started->arrive();
    co_await future;
    co_return get_current_pool();
}

TEST_P(Coroutines, ReleaseWorkerAndResumeOnSamePool) {
    PTL::Promise<void> promise;
    Latch started;
    auto resuming_pool = PTL::async(pool, get_pool_after, promise.get_future(), &started);
    started.wait();
    wait_until_workers_park(pool);
    EXPECT_FALSE(resuming_pool.ready());
    promise.set_value();
    EXPECT_EQ(resuming_pool.get(), &pool);
}

// NOLINTNEXTLINE(performance-unnecessary-value-param): the coroutine frame must own `token`.
Future<std::unique_ptr<int>> await_failing_task(PTL::ThreadPool& pool, std::shared_ptr<int> token) {
    co_await PTL::async(pool, [] { throw std::runtime_error("inner"); });
    co_return std::make_unique<int>(*token);
}

TEST_P(Coroutines, PropagateExceptionAfterDestroyingArguments) {
    const auto token = std::make_shared<int>();
    EXPECT_THAT([&] { await_failing_task(pool, token).get(); },
                throws_with_message<std::runtime_error>("inner"));
    EXPECT_EQ(token.use_count(), 1);
}

/// The return type of a fire-and-forget coroutine, as another library would define it.
struct DetachedCoroutine {
    struct promise_type {  // NOLINT(readability-identifier-naming): the standard dictates the name.
        // NOLINTBEGIN(readability-convert-member-functions-to-static)
        DetachedCoroutine get_return_object() { return {}; }
        std::suspend_never initial_suspend() { return {}; }
        std::suspend_never final_suspend() noexcept { return {}; }
        void return_void() {}
        void unhandled_exception() { ADD_FAILURE(); }
        // NOLINTEND(readability-convert-member-functions-to-static)
    };
};

DetachedCoroutine forward_completion(Future<void> source, PTL::Promise<void> destination) {
    co_await source;
    destination.set_value();
}

TEST_P(Coroutines, AwaitFutureFromForeignCoroutineType) {
    Latch coroutine_suspended;
    PTL::Promise<void> promise;
    Future<void> forwarded = promise.get_future();
    forward_completion(PTL::async(pool, [&] { coroutine_suspended.wait(); }), std::move(promise));
    coroutine_suspended.arrive();
    EXPECT_NO_THROW(forwarded.get());
}

/// A foreign awaiter that stores the coroutine's handle for the test to resume or destroy.
struct ManualAwaiter : std::suspend_always {
    ManualAwaiter() = default;
    ManualAwaiter(const ManualAwaiter&) = delete;

    void await_suspend(std::coroutine_handle<> suspended) { handle = suspended; }

    std::coroutine_handle<> handle;
};

Future<std::shared_ptr<int>> suspend_on(ManualAwaiter& awaiter, std::shared_ptr<int> token) {
    co_await awaiter;
    co_return std::move(token);
}

TEST(Coroutines, OutliveDiscardedFutureUntilForeignResume) {
    const auto token = std::make_shared<int>();
    ManualAwaiter discarded_awaiter;
    ManualAwaiter retained_awaiter;
    suspend_on(discarded_awaiter, token);
    auto future = suspend_on(retained_awaiter, nullptr);
    discarded_awaiter.handle.resume();
    EXPECT_EQ(token.use_count(), 1);
    EXPECT_FALSE(future.ready());
    retained_awaiter.handle.resume();
    EXPECT_EQ(future.get(), nullptr);
}

TEST(Coroutines, FailWithCancelledWhenForeignAwaiterDestroysFrame) {
    const auto token = std::make_shared<int>();
    ManualAwaiter awaiter;
    auto continuation =
        suspend_on(awaiter, token).then([](const std::shared_ptr<int>& /*token*/) {});
    awaiter.handle.destroy();
    EXPECT_EQ(token.use_count(), 1);
    ASSERT_TRUE(continuation.wait_for(default_timeout / 2));
    EXPECT_THROW(continuation.get(), PTL::Cancelled);
}

/// A foreign awaiter that resumes the coroutine inline, and then blocks the thread on `latch`.
struct BlockAfterResumeAwaiter : std::suspend_always {
    Latch* latch;

    void await_suspend(std::coroutine_handle<> handle) const {
        Latch* const saved_latch = latch;  // Resuming destroys this object with the frame.
        handle.resume();
        saved_latch->wait();
    }
};

Future<void> complete_inside_awaiter(Future<void> input, Latch& latch) {
    co_await input;
    co_await BlockAfterResumeAwaiter{{}, &latch};
}

TEST(Coroutines, TriggerContinuationWhileForeignAwaiterBlocksWorker) {
    Latch continuation_started;
    TestPool pool(2);
    PTL::Promise<void> start;
    auto continuation =
        complete_inside_awaiter(start.get_future().then(pool, [] {}), continuation_started)
            .then([&] { continuation_started.arrive(); });
    start.set_value();
    EXPECT_TRUE(continuation.wait_for(default_timeout / 2));
}

Future<PTL::ThreadPool*> get_pool_after_migration(Future<void> first_input, ManualAwaiter& awaiter,
                                                  Future<void> second_input) {
    co_await first_input;
    co_await awaiter;
    co_await second_input;
    co_return get_current_pool();
}

TEST(Coroutines, AreNotResumedByStaleEntryOfPreviousPool) {
    TestPool first_pool(1);
    TestPool second_pool(1);
    PTL::Promise<void> first_input;
    PTL::Promise<void> second_input;
    ManualAwaiter awaiter;
    Latch suspended_on_first_pool;
    Latch entry_queued;
    Latch entry_is_stale;
    Latch suspended_on_second_pool;
    Latch first_worker_released;
    Latch second_worker_released;
    Future<PTL::ThreadPool*> resuming_pool;

    // The first pool's only worker claims the coroutine in a wait, so its queue entry stays behind.
    auto first_task = PTL::async(first_pool, [&] {
        resuming_pool =
            get_pool_after_migration(first_input.get_future(), awaiter, second_input.get_future());
        suspended_on_first_pool.arrive();
        entry_queued.wait();
        EXPECT_TRUE(wait_until([&] { return !resuming_pool.wait_for(1ms) && awaiter.handle; }));
        entry_is_stale.arrive();
        first_worker_released.wait();
    });
    suspended_on_first_pool.wait();
    first_input.set_value();
    entry_queued.arrive();
    entry_is_stale.wait();

    // The coroutine becomes runnable again, on the second pool, whose only worker is blocked.
    auto second_task = PTL::async(second_pool, [&] {
        awaiter.handle.resume();
        suspended_on_second_pool.arrive();
        second_worker_released.wait();
    });
    suspended_on_second_pool.wait();
    second_input.set_value();

    // The first pool's worker pops the stale entry before it parks.
    first_worker_released.arrive();
    first_task.get();
    wait_until_workers_park(first_pool);
    second_worker_released.arrive();
    second_task.get();
    EXPECT_EQ(resuming_pool.get(), &second_pool);
}

}  // namespace
}  // namespace test
