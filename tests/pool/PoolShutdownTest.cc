// Tests of draining and closing a pool. A task that calls `wait_until_other_threads_sleep`
// continues only when the test's thread is blocked in the shutdown.

#include "tests/harness/Harness.hh"

namespace test {
namespace {

/// Submits a binary tree of tasks, `depth` levels below the caller. Each increments `task_count`.
void submit_task_tree(std::atomic<int>& task_count, int depth) {
    ++task_count;
    if (depth == 0) return;
    for (int child = 0; child < 2; ++child)
        PTL::async(submit_task_tree, std::ref(task_count), depth - 1);
}

constexpr int get_tree_size(int depth) {
    return (2 << depth) - 1;
}

TEST(PoolShutdown, RunsQueuedTasksAndTheirDescendants) {
    constexpr int tree_count = 10;
    constexpr int depth = 8;
    for (const std::size_t worker_count : {1U, 2U, 7U}) {
        std::atomic<int> task_count{0};
        {
            TestPool pool(worker_count);
            for (int i = 0; i < tree_count; ++i)
                PTL::async(pool, submit_task_tree, std::ref(task_count), depth);
        }
        EXPECT_EQ(task_count, tree_count * get_tree_size(depth));
    }
}

TEST(PoolShutdown, KeepsAllWorkersUntilLastTaskCompletes) {
    constexpr int worker_count = 4;
    Latch all_tasks_running(worker_count);
    TestPool pool(worker_count);
    PTL::async(pool, [&] {
        wait_until_other_threads_sleep();
        for (int i = 0; i < worker_count; ++i)
            PTL::async([&] { all_tasks_running.arrive_and_wait(); });
    });
    pool.destroy_threadpool();
    all_tasks_running.wait();
}

TEST(PoolShutdown, WaitsForContinuationOfTaskOnOtherPool) {
    TestPool other_pool(1);
    TestPool pool(1);
    PTL::Promise<void> promise;
    auto dependency = promise.get_future().then(other_pool, wait_until_other_threads_sleep);
    promise.set_value();
    auto continuation_pool = dependency.then(pool, get_current_pool);
    pool.destroy_threadpool();
    ASSERT_TRUE(continuation_pool.ready());
    EXPECT_EQ(continuation_pool.get(), &pool);
}

TEST(PoolShutdown, DoesNotWaitForUnsetPromiseOrLoseItsContinuation) {
    PTL::Promise<int> promise;
    PTL::Promise<int> returned_promise;
    PTL::Future<int> doubled;
    PTL::Future<int> quadrupled;
    {
        TestPool pool(2);
        const auto double_value = [](int value) { return 2 * value; };
        doubled = promise.get_future().then(pool, double_value);
        const auto return_future = [&] {
            wait_until_other_threads_sleep();
            return returned_promise.get_future();
        };
        quadrupled = PTL::async(pool, return_future).then(double_value).then(double_value);
    }
    promise.set_value(21);
    returned_promise.set_value(5);
    EXPECT_EQ(doubled.get(), 42);
    EXPECT_EQ(quadrupled.get(), 20);
}

TEST(PoolShutdown, LosesNoTaskOfConcurrentProducer) {
    constexpr int submitted_count = 500;
    for (int round = 0; round < 100; ++round) {
        TestPool pool(2);
        std::atomic<int> task_count{0};
        run_on_threads(2, [&](int thread_index) {
            if (thread_index == 0) {
                pool.destroy_threadpool();
                return;
            }
            PTL::TaskGroup<void> group(&pool);
            for (int i = 0; i < submitted_count; ++i) group.exec([&] { ++task_count; });
        });
        ASSERT_EQ(task_count, submitted_count);
    }
}

TEST(PoolShutdown, CompletesWhenTaskDeletesItsOwnPool) {
    constexpr int depth = 4;
    std::atomic<int> task_count{0};
    const int initial_thread_count = get_worker_thread_count();
    auto* pool = new TestPool(3);
    PTL::async(*pool, [&] {
        delete pool;
        submit_task_tree(task_count, depth);
    }).get();
    EXPECT_TRUE(wait_until([&] { return task_count == get_tree_size(depth); }));
    EXPECT_TRUE(wait_until([&] { return get_worker_thread_count() <= initial_thread_count; }));
}

}  // namespace
}  // namespace test
