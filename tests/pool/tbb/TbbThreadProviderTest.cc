// Tests of the behaviour that is specific to the oneTBB back end. Most other test programs also run
// on that back end, with PTL_TEST_TBB set.

#include "tests/harness/Harness.hh"

#include <tbb/global_control.h>
#include <tbb/parallel_for.h>
#include <tbb/task_arena.h>

#include <cstdlib>
#include <memory>
#include <stdexcept>
#include <utility>

namespace test {
namespace {

using PTL::ThreadPool;

ThreadPool::Config make_tbb_config(std::size_t worker_count) {
    return {.use_tbb = true, .pool_size = worker_count};
}

/// The parameter is oneTBB's `max_allowed_parallelism`. It is small, so that a test hangs if the
/// pool retains or blocks threads.
class TbbPool : public testing::TestWithParam<std::size_t> {
protected:
    tbb::global_control thread_limit{tbb::global_control::max_allowed_parallelism, GetParam()};
    ThreadPool pool{make_tbb_config(4)};
};

INSTANTIATE_TEST_SUITE_P(Parallelism, TbbPool, testing::Values(1, 2, 3),
                         testing::PrintToStringParamName());

/// Waits for a group of `task_count` tasks and for a continuation on `pool`. Returns `task_count`.
int run_group_and_continuation(int task_count, ThreadPool& pool) {
    PTL::TaskGroup<int> group(std::plus<>{}, &pool);
    for (int i = 0; i < task_count; ++i) group.exec([] { return 1; });
    return group.join() +
           PTL::async(pool, [] { return 0; }).then([](int value) { return value; }).get();
}

TEST_P(TbbPool, StartsNoThreadAndReleasesThreadsWhenIdle) {
    EXPECT_TRUE(pool.is_tbb_threadpool());
    EXPECT_GE(run_on_pool(pool, tbb::this_task_arena::current_thread_index), 0);
    EXPECT_EQ(get_worker_thread_count(), 0);

    Latch task_ran;
    tbb::task_arena other_arena;
    other_arena.enqueue([&] { task_ran.arrive(); });
    task_ran.wait();
}

TEST_P(TbbPool, TbbTasksCanWaitForPool) {
    std::atomic<int> total{0};
    tbb::parallel_for(0, 200,
                      [&](int /*index*/) { total += run_group_and_continuation(10, pool); });
    EXPECT_EQ(total, 2000);
}

TEST_P(TbbPool, TasksCanCallTbbAlgorithms) {
    std::atomic<int> total{0};
    const auto add_to_total = [&](int /*index*/) { total += run_group_and_continuation(2, pool); };
    PTL::TaskGroup<void> group(&pool);
    for (int i = 0; i < 20; ++i) group.exec([&] { tbb::parallel_for(0, 50, add_to_total); });
    group.join();
    EXPECT_EQ(total, 2000);
}

TEST_P(TbbPool, TbbTasksCanCreateAndDestroyPools) {
    std::atomic<int> total{0};
    const auto lifetime_token = std::make_shared<int>();
    tbb::parallel_for(0, 20, [&](int /*index*/) {
        ThreadPool::Config config = make_tbb_config(2);
        config.initializer = [lifetime_token] {};
        ThreadPool inner_pool(config);
        PTL::async(inner_pool, [&] { total += run_group_and_continuation(5, pool); });
    });
    EXPECT_EQ(total, 100);
    EXPECT_TRUE(wait_until([&] { return lifetime_token.use_count() == 1; }))
        << "a thread provider was not destroyed";
}

TEST_P(TbbPool, RunsHooksOnceOnEachThreadThatRunsTasks) {
    static thread_local bool is_initialized = false;
    std::atomic<int> initialized_count{0};
    ThreadPool::Config config = make_tbb_config(3);
    config.initializer = [&] {
        EXPECT_FALSE(std::exchange(is_initialized, true));
        ++initialized_count;
    };
    config.finalizer = [&] {
        EXPECT_TRUE(std::exchange(is_initialized, false));
        --initialized_count;
    };
    ThreadPool pool_with_hooks(config);
    for (int i = 0; i < 100; ++i)
        ASSERT_TRUE(run_on_pool(pool_with_hooks, [] { return is_initialized; }));
    EXPECT_GE(initialized_count, 1);
    pool_with_hooks.destroy_threadpool();
    EXPECT_EQ(initialized_count, 0);
}

TEST_P(TbbPool, BroadcastFromTaskThrows) {
    EXPECT_THAT([&] { run_on_pool(pool, [&] { pool.execute_on_all_threads([] {}); }); },
                throws_with_message<std::logic_error>("outside any task"));
}

TEST_P(TbbPool, ReportsInitializerExceptionAndLosesNoTask) {
    const FailureRecorder recorder;
    ThreadPool::Config config = make_tbb_config(1);
    config.initializer = [] { throw std::runtime_error("injected error"); };
    ThreadPool failing_pool(config);
    EXPECT_EQ(run_group_and_continuation(5, failing_pool), 5);
    EXPECT_THAT(recorder.get_messages(),
                testing::Contains("a worker's initializer: injected error"));
}

TEST_P(TbbPool, ConstructorThrowsInForkedChild) {
    PTL_SKIP_UNLESS_FORK_WORKS();
    const int exit_status = run_in_forked_child([] {
        EXPECT_THAT([] { ThreadPool{make_tbb_config(1)}; },
                    throws_with_message<std::logic_error>("forked process"));
        std::_Exit(HasFailure() ? 1 : 0);
    });
    EXPECT_EQ(exit_status, 0);
}

TEST_P(TbbPool, TbbTasksCanWaitForNativeWorkThatDependsOnPool) {
    ThreadPool native_pool(1);
    std::atomic<int> total{0};
    const int initial_thread_id = PTL::GetThreadId();
    tbb::parallel_for(0, 50, [&](int /*index*/) {
        auto dependency = PTL::async(pool, [] { return 1; });
        total += dependency.then(native_pool, [](int value) { return value; }).get();
        total += run_on_pool(native_pool, [&] { return run_group_and_continuation(2, pool); });
    });
    EXPECT_EQ(total, 150);
    EXPECT_EQ(PTL::GetThreadId(), initial_thread_id);
}

TEST_P(TbbPool, PollingWithWaitForMakesProgress) {
    EXPECT_TRUE(run_on_pool(pool, [] {
        const auto future = PTL::async([] {});
        return wait_until([&] { return future.wait_for(1ms); });
    }));
}

// This test needs more threads than the fixture above allows.
TEST(TbbArenaSize, SmallPoolGetsThreadWhileOtherPoolBlocksOne) {
    ThreadPool outer_pool(make_tbb_config(2));
    ThreadPool inner_pool(make_tbb_config(1));
    run_on_pool(outer_pool, [&] {
        wait_until_other_threads_sleep();  // oneTBB has then found both arenas empty.
        Latch task_ran;
        const auto future = PTL::async(inner_pool, [&] { task_ran.arrive(); });
        task_ran.wait();
        future.wait();
    });
}

}  // namespace
}  // namespace test
