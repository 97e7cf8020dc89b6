// Tests of one `TaskGroup` that several threads, or its own tasks, use concurrently.

#include "tests/harness/Harness.hh"

#include <atomic>
#include <functional>
#include <memory>
#include <stdexcept>
#include <thread>

namespace test {
namespace {

using PTL::TaskGroup;

PTL_TEST_ON_POOLS(ConcurrentGroupAccess);

TEST_P(ConcurrentGroupAccess, ThreadsExecAndWaitConcurrently) {
    TaskGroup<int> group(std::plus<>{}, &pool);
    const auto exec_and_wait = [&] {
        for (int round = 0; round < 100; ++round) {
            std::atomic<int> run_count{0};
            for (int i = 0; i < 10; ++i) {
                group.exec([&] {
                    ++run_count;
                    return 1;
                });
            }
            group.wait();
            ASSERT_EQ(run_count, 10);
        }
    };
    std::thread launcher([&] {
        run_on_threads(4, [&](int index) {
            index % 2 == 0 ? exec_and_wait() : run_on_pool(pool, exec_and_wait);
        });
    });
    exec_and_wait();
    launcher.join();
    EXPECT_EQ(group.join(), 5000);
}

TEST_P(ConcurrentGroupAccess, JoinLosesNoResultDuringConcurrentExec) {
    constexpr int task_count = 5000;
    for (const bool is_joined_by_owner : {true, false}) {
        TaskGroup<int> group(std::plus<>{}, &pool);
        int total = 0;
        const auto submit_tasks = [&] {
            for (int i = 0; i < task_count; ++i) group.exec([] { return 1; });
        };
        const auto collect_results = [&] {
            while (total < task_count) total += group.join();
        };
        std::thread non_owner([&] { is_joined_by_owner ? submit_tasks() : collect_results(); });
        is_joined_by_owner ? collect_results() : submit_tasks();
        non_owner.join();
        EXPECT_EQ(total + group.join(), task_count);
    }
}

TEST_P(ConcurrentGroupAccess, TasksSubmitToOwnGroup) {
    const auto run_scenario = [&] {
        TaskGroup<int> group(std::plus<>{}, &pool);
        const std::function<int(int)> spawn_tree = [&](int height) {
            for (int i = 0; height > 0 && i < 2; ++i) group.exec(std::cref(spawn_tree), height - 1);
            return 1;
        };
        group.exec(spawn_tree, 12);
        EXPECT_EQ(group.join(), 8191);
    };
    run_scenario();
    run_on_pool(pool, run_scenario);
}

TEST_P(ConcurrentGroupAccess, TasksWaitForOwnGroup) {
    const auto run_scenario = [&] {
        std::atomic<int> child_count{0};
        TaskGroup<void> group(&pool);
        const auto spawn_child_and_wait = [&] {
            std::atomic<bool> has_child_run{false};
            group.exec([&] {
                ++child_count;
                has_child_run = true;
            });
            group.wait();
            EXPECT_TRUE(has_child_run);
        };
        for (int i = 0; i < 10; ++i) {
            group.exec(spawn_child_and_wait);
            group.exec([&] { TaskGroup<void>().exec(spawn_child_and_wait); });
        }
        group.join();
        EXPECT_EQ(child_count, 20);
    };
    for (int round = 0; round < 20; ++round) {
        run_scenario();
        run_on_pool(pool, run_scenario);
    }
}

TEST_P(ConcurrentGroupAccess, JoinAndClearThrowInsideOwnTask) {
    TaskGroup<int> group(std::plus<>{}, &pool);
    group.exec([] { return 1; });
    group.exec([&] {
        EXPECT_THAT([&] { group.join(); },
                    throws_with_message<std::logic_error>("cannot join its own TaskGroup"));
        EXPECT_THAT([&] { group.clear(); },
                    throws_with_message<std::logic_error>("cannot clear its own TaskGroup"));
        return 2;
    });
    EXPECT_EQ(group.join(), 3);
}

TEST_P(ConcurrentGroupAccess, ExternalWaiterWakesWhenOwnerRunsLastTask) {
    for (int round = 0; round < 20; ++round) {
        run_on_pool(pool, [round] {
            int run_count = 0;
            TaskGroup<void> group;
            group.exec([&] {
                // The duration varies, so that the task completes in each phase of the other wait:
                // before it starts, while it spins, and after it has gone to sleep.
                std::this_thread::sleep_for(round * 50us);
                ++run_count;
            });
            std::thread external_waiter([&] {
                group.wait();
                EXPECT_EQ(run_count, 1);
            });
            group.wait();
            external_waiter.join();
        });
    }
}

TEST_P(ConcurrentGroupAccess, GroupCanBeFreedImmediatelyAfterWait) {
    std::atomic<int> run_count{0};
    const auto run_scenario = [&] {
        for (int round = 0; round < 3000; ++round) {
            const auto group = std::make_unique<TaskGroup<void>>(&pool);
            for (int i = 0; i < 3; ++i) group->exec([&] { ++run_count; });
        }
    };
    run_scenario();
    run_on_pool(pool, run_scenario);
    EXPECT_EQ(run_count, 18'000);
}

TEST(ConcurrentGroupAccess, TasksWaitingForOwnGroupAllResume) {
    TestPool pool(2);
    Latch both_started(2);
    Latch both_resumed(2);
    TaskGroup<void> group(&pool);
    for (int i = 0; i < 2; ++i) {
        group.exec([&, i] {
            both_started.arrive_and_wait();
            if (i == 1) wait_until_other_threads_sleep();  // The other task is then inside `wait`.
            group.wait();
            both_resumed.arrive_and_wait();
        });
    }
    group.join();
}

TEST(ConcurrentGroupAccess, ThousandsOfTasksWaitForOwnGroupOnOneWorker) {
    TestPool pool(1);
    const int task_count = is_optimized_build && !is_sanitized_build ? 10'000 : 1000;
    const int total = run_on_pool(pool, [&] {
        TaskGroup<int> group(std::plus<>{});
        for (int i = 0; i < task_count; ++i) {
            group.exec([&] {
                group.wait();
                return 1;
            });
        }
        return group.join();
    });
    EXPECT_EQ(total, task_count);
}

}  // namespace
}  // namespace test
