// Each task runs exactly once, on its own pool, as soon as a worker is free.

#include "tests/harness/Harness.hh"

#include <algorithm>
#include <atomic>
#include <chrono>
#include <cstddef>
#include <functional>
#include <mutex>
#include <set>
#include <span>
#include <thread>
#include <vector>

namespace test {
namespace {

using PTL::TaskGroup;

PTL_TEST_ON_POOLS(Progress);

/// Increments each of `run_counts` in a leaf task of an unbalanced binary recursion.
void increment_recursively(std::span<int> run_counts) {
    if (run_counts.size() == 1) return static_cast<void>(++run_counts.front());
    const std::size_t left_size = 1 + ((run_counts.size() - 1) / 3);
    TaskGroup<void> group;
    group.exec([=] { increment_recursively(run_counts.first(left_size)); });
    group.exec([=] { increment_recursively(run_counts.subspan(left_size)); });
}

TEST_P(Progress, EachTaskRunsOnceForEverySubmissionPath) {
    std::vector<int> run_counts(50'000);
    const auto increment_in_one_group = [&] {
        TaskGroup<void> group(&pool);
        for (int& run_count : run_counts) group.exec([&run_count] { ++run_count; });
    };
    increment_in_one_group();
    run_on_pool(pool, increment_in_one_group);
    run_on_pool(pool, [&] { increment_recursively(run_counts); });
    EXPECT_THAT(run_counts, testing::Each(3));
}

TEST_P(Progress, EachTaskRunsOnceWhenOwnerRacesWithThieves) {
    run_on_pool(pool, [] {
        for (std::size_t round = 0; round < 3000; ++round) {
            std::vector<int> run_counts(1 + (round % 100));
            TaskGroup<void> main_group;
            // In every third round, the owner must find this group's task below all the others.
            TaskGroup<void> oldest_task_group;
            for (int& run_count : run_counts) {
                const bool is_separate = round % 3 == 0 && &run_count == run_counts.data();
                (is_separate ? oldest_task_group : main_group).exec([&run_count] { ++run_count; });
            }
            oldest_task_group.join();
            main_group.join();
            ASSERT_THAT(run_counts, testing::Each(1));
        }
    });
}

TEST_P(Progress, NoWakeupIsLostWhileWorkersPark) {
    for (int round = 0; round < 1500; ++round) {
        // The delay sweeps across the time at which the last searching worker parks.
        const auto submit_time =
            std::chrono::steady_clock::now() + std::chrono::microseconds(round % 300);
        while (std::chrono::steady_clock::now() < submit_time) std::this_thread::yield();
        ASSERT_TRUE(PTL::async(pool, [] {}).wait_for(default_timeout));
    }
}

TEST_P(Progress, EachBlockingTaskGetsAWorker) {
    const int worker_count = static_cast<int>(pool.size());
    for (int round = 0; round < 50; ++round) {
        Latch all_tasks_started(worker_count);
        const auto run_blocking_tasks = [&] {
            TaskGroup<void> group(&pool);
            for (int i = 0; i < worker_count; ++i)
                group.exec([&] { all_tasks_started.arrive_and_wait(); });
        };
        if (round % 5 == 0) wait_until_workers_park(pool);
        if (round % 2 == 0) {
            run_blocking_tasks();
        } else {
            run_on_pool(pool, run_blocking_tasks);
        }
    }
}

TEST_P(Progress, TasksRunOnlyOnTheirOwnPool) {
    std::mutex mutex;
    std::set<std::thread::id> thread_ids;
    const auto record_thread_id = [&] {
        const std::lock_guard lock(mutex);
        thread_ids.insert(std::this_thread::get_id());
    };
    const auto submit_and_wait = [&] {
        TaskGroup<void> group(&pool);
        for (int i = 0; i < 1000; ++i) group.exec(record_thread_id);
        for (int i = 0; i < 100; ++i)
            PTL::async(pool, record_thread_id).then(record_thread_id).get();
        group.join();
        EXPECT_FALSE(thread_ids.contains(std::this_thread::get_id()));
    };
    submit_and_wait();
    PTL::ThreadPool other_pool(1);
    run_on_pool(other_pool, submit_and_wait);
    // With oneTBB, a worker can move between threads.
    EXPECT_TRUE(is_tbb_backend() || thread_ids.size() <= pool.size()) << thread_ids.size();
}

TEST_P(Progress, RespawningTasksDoNotStarveOlderOrExternalTasks) {
    std::atomic<int> completed_count{0};
    std::atomic<std::size_t> started_chain_count{0};
    TaskGroup<void> group(&pool);
    const std::function<void()> respawn_until_done = [&] {
        if (completed_count != 2) group.exec(respawn_until_done);
    };
    // Start one endless chain of tasks for each worker. The first has an older task below it.
    for (std::size_t i = 0; i < pool.size(); ++i) {
        group.exec([&, i] {
            if (i == 0) group.exec([&] { ++completed_count; });
            group.exec(respawn_until_done);
            ++started_chain_count;
        });
    }
    EXPECT_TRUE(wait_until([&] { return started_chain_count == pool.size(); }));
    group.exec([&] { ++completed_count; });
    EXPECT_TRUE(wait_until([&] { return completed_count == 2; }));
    completed_count = 2;  // Stops the chains even if the test has failed.
    group.join();
}

// The parent blocks without a push or pop, so only a forced publish can reach its children.
TEST(Stealing, IdleWorkerTakesPrivateTasksOfBlockedParent) {
    TestPool pool(2);
    for (int round = 0; round < 50; ++round) {
        Latch thief_is_busy;
        Latch children_queued;
        Latch children_completed(5);
        TaskGroup<void> group(&pool);
        group.exec([&] {
            thief_is_busy.arrive();
            children_queued.wait();
        });
        group.exec([&] {
            thief_is_busy.wait();
            TaskGroup<void> children;
            for (int i = 0; i < 5; ++i) children.exec([&] { children_completed.arrive(); });
            children_queued.arrive();
            children_completed.wait();
        });
        group.join();
    }
}

TEST(TaskSubmission, NeverRunsTaskInline) {
    TestPool pool(1);
    run_on_pool(pool, [] {
        int run_count = 0;
        TaskGroup<void> group;
        for (int i = 0; i < 100'000; ++i) group.exec([&] { ++run_count; });
        EXPECT_EQ(run_count, 0);
        group.join();
        EXPECT_EQ(run_count, 100'000);
    });
}

TEST(TaskSubmission, KeepsOrderOfExternalThreadWithOneWorker) {
    TestPool pool(1);
    std::vector<int> run_order;
    TaskGroup<void> group(&pool);
    for (int i = 0; i < 50'000; ++i) group.exec([&run_order, i] { run_order.push_back(i); });
    group.join();
    EXPECT_EQ(run_order.size(), 50'000U);
    EXPECT_TRUE(std::ranges::is_sorted(run_order));
}

TEST(TaskSubmission, TasksRunAfterSubmittingThreadExits) {
    TestPool pool(1);
    Latch submitters_exited;
    TaskGroup<int> group(std::plus<>{}, &pool);
    PTL::async(pool, [&] { submitters_exited.wait(); });
    for (int round = 0; round < 10; ++round) {
        run_on_threads(3, [&](int /*thread_index*/) {
            for (int i = 0; i < 100; ++i) group.exec([] { return 1; });
        });
    }
    submitters_exited.arrive();
    EXPECT_EQ(group.join(), 3000);
}

}  // namespace
}  // namespace test
