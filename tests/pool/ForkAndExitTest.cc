// Tests of pools in forked children and during process exit.

#include "tests/harness/Harness.hh"

#include <cstdio>
#include <cstdlib>
#include <stdexcept>

#define PTL_SKIP_UNLESS_CHILD_CAN_START_THREADS() \
    if (test::is_running_under_qemu())            \
    GTEST_SKIP() << "qemu 7.2 aborts if a forked child starts a thread"

namespace test {
namespace {

using PTL::TaskGroup;
using PTL::ThreadPool;
using testing::ExitedWithCode;

/// Runs `task_count` tasks on `pool`, each of which returns a future of 1, and returns their sum.
int run_counting_tasks(int task_count, ThreadPool* pool) {
    TaskGroup<int> group(std::plus<>{}, pool);
    for (int i = 0; i < task_count; ++i) group.exec([] { return PTL::async([] { return 1; }); });
    return group.join();
}

class Fork : public testing::Test {
protected:
    void SetUp() override { PTL_SKIP_UNLESS_FORK_WORKS(); }
};

TEST_F(Fork, ChildOfBusyProcessCanCreatePools) {
    PTL_SKIP_UNLESS_CHILD_CAN_START_THREADS();
    static TestPool inherited_pool(3);  // Static, so that the child destroys it at exit.
    std::atomic<bool> is_forking{true};
    std::thread load_thread([&] {
        while (is_forking) {
            EXPECT_EQ(run_counting_tasks(100, &inherited_pool), 100);
            EXPECT_EQ(run_counting_tasks(100, nullptr), 100);
        }
    });
    for (int round = 0; round < 30; ++round) {
        const int exit_status = run_in_forked_child([] {
            ThreadPool pool(2);
            std::exit(run_counting_tasks(20, &pool) + run_counting_tasks(22, nullptr));
        });
        EXPECT_EQ(exit_status, 42);
    }
    is_forking = false;
    load_thread.join();
    inherited_pool.destroy_threadpool();
}

TEST_F(Fork, ChildOfTaskCanCreatePool) {
    PTL_SKIP_UNLESS_CHILD_CAN_START_THREADS();
    PTL_SKIP_UNLESS_TASKS_CAN_EXIT();
    TestPool pool(2);
    const auto run_child = [] {
        ThreadPool child_pool(2);
        std::exit(run_counting_tasks(9, &child_pool));
    };
    EXPECT_EQ(run_on_pool(pool, [&] { return run_in_forked_child(run_child); }), 9);
}

TEST_F(Fork, InheritedObjectsThrowWhenUsedAndCanBeDestroyed) {
    TestPool pool(1);
    Latch child_exited;
    std::optional<TaskGroup<void>> group(&pool);
    group->exec([&] { child_exited.wait(); });
    auto future = PTL::async(pool, [] {});
    std::optional<PTL::Graph> graph(std::in_place);
    graph->add([] {});
    auto graph_run = graph->run(pool);

    const int exit_status = run_in_forked_child([&] {
        const auto throws_fork_error = throws_with_message<std::logic_error>("before a fork");
        EXPECT_THAT([&] { PTL::async(pool, [] {}); }, throws_fork_error);
        EXPECT_THAT([&] { pool.resize(2); }, throws_fork_error);
        EXPECT_THAT([&] { group->exec([] {}); }, throws_fork_error);
        EXPECT_THAT([&] { group->wait(); }, throws_fork_error);
        EXPECT_THAT([&] { future.get(); }, throws_fork_error);
        EXPECT_THAT([&] { PTL::parallel_for(pool, 0, 9, [](int) {}); }, throws_fork_error);
        EXPECT_THAT([&] { graph_run.get(); }, throws_fork_error);
        EXPECT_THAT([&] { graph->run(pool); }, throws_fork_error);
        ThreadPool child_pool(0);
        EXPECT_THAT([&] { graph->run(child_pool); }, throws_fork_error);
        group.reset();
        graph.reset();
        std::exit(HasFailure() ? 1 : 0);
    });
    EXPECT_EQ(exit_status, 0);
    child_exited.arrive();
    group.reset();
}

[[noreturn]] void create_pool_in_fork_handler() {
    static auto* pool = new ThreadPool(2);
    register_fork_child_handler([] { pool = new ThreadPool(2); });
    std::atexit([] { delete pool; });
    std::exit(run_in_forked_child([] { std::exit(run_counting_tasks(17, pool)); }));
}

TEST_F(Fork, PoolCanBeCreatedInForkHandlerAndDestroyedAtExit) {
    PTL_SKIP_UNLESS_CHILD_CAN_START_THREADS();
    EXPECT_EXIT(create_pool_in_fork_handler(), ExitedWithCode(17), "");
}

[[noreturn]] void exit_while_pool_is_busy() {
    constexpr int worker_count = 3;
    TestPool pool(worker_count);
    Latch tasks_started(worker_count);
    for (int i = 0; i < worker_count; ++i) {
        PTL::async(pool, [&] {
            tasks_started.arrive();
            for (;;) run_counting_tasks(100, nullptr);
        });
    }
    tasks_started.wait();
    std::exit(3);
}

TEST(Exit, SucceedsWhilePoolIsBusy) {
    EXPECT_EXIT(exit_while_pool_is_busy(), ExitedWithCode(3), "");
}

void exit_from_nested_task(ThreadPool* pool) {
    static TaskGroup<void> outer_group(pool);
    outer_group.exec([] {
        Latch never_released;
        TaskGroup<void> inner_group;
        inner_group.exec([] { std::exit(4); });
        never_released.wait();
    });
    outer_group.wait();
}

TEST(Exit, SucceedsFromTask) {
    PTL_SKIP_UNLESS_TASKS_CAN_EXIT();
    const auto exit_on_static_pool = [] {
        static TestPool pool(2);
        exit_from_nested_task(&pool);
    };
    const auto exit_on_default_pool = [] {
        ThreadPool::set_default_size(2);
        exit_from_nested_task(&PTL::default_pool());
    };
    EXPECT_EXIT(exit_on_static_pool(), ExitedWithCode(4), "");
    EXPECT_EXIT(exit_on_default_pool(), ExitedWithCode(4), "");
}

void exit_from_dependency_of_static_group() {
    static TestPool waiting_pool(2);
    static TestPool exiting_pool(2);
    static TaskGroup<int> group(std::plus<>{}, &waiting_pool);
    group.exec([] { return PTL::async(exiting_pool, []() -> int { std::exit(6); }).get(); });
    group.wait();
}

TEST(Exit, DoesNotWaitForDependentsOfExitingTask) {
    PTL_SKIP_UNLESS_TASKS_CAN_EXIT();
    EXPECT_EXIT(exit_from_dependency_of_static_group(), ExitedWithCode(6), "");
}

[[noreturn]] void exit_with_tasks_on_default_pool() {
    // Registered before the default pool's handler, so it runs after the pool has stopped.
    std::atexit([] { PTL::async([] { std::fputs("task from atexit", stderr); }); });
    // The first task completes only when this thread is blocked in the default pool's handler.
    PTL::async(wait_until_other_threads_sleep).then([] { std::fputs("continuation, ", stderr); });
    std::exit(0);
}

TEST(Exit, DrainsDefaultPoolAndRunsLaterTasksInline) {
    EXPECT_EXIT(exit_with_tasks_on_default_pool(), ExitedWithCode(0),
                "continuation, task from atexit");
}

}  // namespace
}  // namespace test
