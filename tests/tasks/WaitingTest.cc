// A waiting worker runs all tasks that its wait depends on, and no others.

#include "tests/harness/Harness.hh"

#include <algorithm>
#include <atomic>
#include <deque>
#include <functional>
#include <memory>
#include <thread>
#include <tuple>
#include <vector>

namespace test {
namespace {

using PTL::async;
using PTL::TaskGroup;

PTL_TEST_ON_POOLS(Waiting);

long compute_fibonacci_with_groups(int n) {
    if (n < 2) return n;
    TaskGroup<long> group(std::plus<>{});
    group.exec(compute_fibonacci_with_groups, n - 1);
    return group.join(compute_fibonacci_with_groups(n - 2));
}

long compute_fibonacci_with_futures(int n) {
    if (n < 2) return n;
    auto first = async(compute_fibonacci_with_futures, n - 1);
    auto second = async(compute_fibonacci_with_futures, n - 2);
    return first.get() + second.get();
}

TEST_P(Waiting, CompletesNestedWaits) {
    EXPECT_EQ(async(pool, compute_fibonacci_with_groups, 22).get(), 17'711);
    EXPECT_EQ(async(pool, compute_fibonacci_with_futures, 16).get(), 987);
}

TEST_P(Waiting, RunsNoUnrelatedTask) {
    static thread_local bool is_in_critical_section = false;
    std::atomic<int> violation_count{0};
    const auto unrelated_task = [&] { violation_count += is_in_critical_section ? 1 : 0; };
    TaskGroup<void> outer(&pool);
    const auto child_task = [&] {
        outer.exec(unrelated_task);
        async(unrelated_task);
        compute_fibonacci_with_groups(6);
        // Gives the waiting parent the chance to run one of the unrelated tasks.
        std::this_thread::sleep_for(200us);
    };
    for (int i = 0; i < 100; ++i) {
        outer.exec(unrelated_task);
        outer.exec([&] {
            unrelated_task();
            is_in_critical_section = true;
            TaskGroup<void> inner;
            for (int j = 0; j < 3; ++j) inner.exec(child_task);
            auto future = async(child_task).then(child_task);
            outer.exec(unrelated_task);
            inner.join();
            future.get();
            is_in_critical_section = false;
        });
        if (i % 4 == 0) outer.wait();  // Leaves workers idle, so that they steal the children.
    }
    outer.join();
    pool.destroy_threadpool();
    EXPECT_EQ(violation_count, 0);
}

/// Runs a ternary task tree of `level_count` levels, and returns the maximum number of its calls
/// that were nested on one thread's stack.
int measure_max_nesting(int level_count) {
    static thread_local int nesting_depth = 0;
    const int current_depth = ++nesting_depth;
    TaskGroup<int> group([](int left, int right) { return std::max(left, right); });
    for (int i = 0; level_count > 1 && i < 3; ++i) group.exec(measure_max_nesting, level_count - 1);
    const int max_depth = group.join(current_depth);
    --nesting_depth;
    return max_depth;
}

TEST_P(Waiting, NestsNoDeeperThanSerialExecution) {
    TaskGroup<void, int> roots([](int max_depth) { EXPECT_LE(max_depth, 9); }, &pool);
    for (int i = 0; i < 10; ++i) roots.exec(measure_max_nesting, 9);
    roots.join();
}

int count_nested_groups(int level_count) {
    if (level_count == 0) return 0;
    TaskGroup<int> group(std::plus<>{});
    group.exec(count_nested_groups, level_count - 1);
    return group.join(1);
}

TEST_P(Waiting, SupportsThousandsOfNestedGroups) {
    const int level_count = is_optimized_build && !is_sanitized_build ? 10'000 : 1000;
    EXPECT_EQ(async(pool, count_nested_groups, level_count).get(), level_count);
}

/// Nests `parallel_reduce` and `parallel_for` alternately, and returns the number of levels.
int count_nested_loops(PTL::ThreadPool& pool, int level_count) {
    if (level_count == 0) return 0;
    if (level_count % 2 == 0) {
        const auto get_item = [&](int index) {
            return index == 0 ? count_nested_loops(pool, level_count - 1) : 1;
        };
        return static_cast<int>(PTL::parallel_reduce(pool, 0, 2, 0.0, get_item, std::plus<>{}));
    }
    int inner_count = 0;
    PTL::parallel_for(pool, 0, 1, [&](int /*index*/) {
        inner_count = count_nested_loops(pool, level_count - 1);
    });
    return inner_count + 1;
}

TEST_P(Waiting, SupportsThousandsOfNestedLoops) {
    const int level_count = is_optimized_build && !is_sanitized_build ? 10'000 : 1000;
    EXPECT_EQ(count_nested_loops(pool, level_count), level_count);
}

TEST_P(Waiting, JoinsGroupsInAnyOrder) {
    for (const int group_count : {2, 10, 300}) {
        run_on_pool(pool, [group_count] {
            std::deque<TaskGroup<int>> groups;
            for (int i = 0; i < group_count; ++i) groups.emplace_back(std::plus<>{});
            for (int round = 0; round < 20; ++round) {
                for (auto& group : groups) group.exec([] { return 1; });
            }
            for (auto& group : groups) ASSERT_EQ(group.join(), 20);
        });
    }
}

TEST_P(Waiting, RunsContinuationsAndReturnedFutures) {
    const auto produce_one = [] { return async([] { return 1; }); };
    const auto add_one = [produce_one](int value) {
        return produce_one().then([value](int addend) { return value + addend; });
    };
    const int total = run_on_pool(pool, [&] {
        TaskGroup<int> group(std::plus<>{});
        group.exec([&] { return produce_one().then(add_one).then(add_one); });
        group.exec([&] {
            return PTL::when_all(produce_one(), async(produce_one))
                .then([](std::tuple<int, int> values) {
                    return std::get<0>(values) + std::get<1>(values);
                });
        });
        return group.join();
    });
    EXPECT_EQ(total, 5);
}

TEST_P(Waiting, RunsLongChainAndWideFanIn) {
    run_on_pool(pool, [] {
        constexpr int task_count = is_sanitized_build ? 5000 : 100'000;
        auto chain = async([] { return 0; });
        std::vector<PTL::Future<int>> inputs;
        for (int i = 0; i < task_count; ++i) {
            chain = chain.then([](int value) { return value + 1; });
            inputs.push_back(async([] { return 1; }));
        }
        EXPECT_EQ(chain.get(), task_count);
        EXPECT_EQ(PTL::when_all(std::move(inputs)).get(), std::vector<int>(task_count, 1));
    });
}

TEST_P(Waiting, RunsDependenciesOfTasksOnOtherPools) {
    TestPool second_pool(1);
    TestPool third_pool(1);
    const auto run_in_group = [](TestPool& target_pool, const std::function<int()>& task) {
        TaskGroup<int> group(std::plus<>{}, &target_pool);
        group.exec(task);
        return group.join();
    };
    const auto use_first_pool = [&] {
        return run_in_group(pool, [] { return 1; }) + run_on_pool(pool, [] { return 2; });
    };
    const auto use_third_pool = [&] {
        return run_on_pool(third_pool, use_first_pool) + run_in_group(third_pool, use_first_pool);
    };
    const auto use_second_pool = [&] {
        return run_in_group(second_pool, use_third_pool) + run_on_pool(second_pool, use_third_pool);
    };
    EXPECT_EQ(run_on_pool(pool, use_second_pool), 12);
}

TEST(Waiting, SingleWorkerFindsTasksQueuedBehindUnrelatedTasks) {
    TestPool pool(1);
    Latch all_queued;
    std::atomic<int> unrelated_run_count{0};
    TaskGroup<void> unrelated_group(&pool);
    TaskGroup<int> awaited_group(std::plus<>{}, &pool);
    auto waiter = async(pool, [&] {
        all_queued.wait();
        const int total = awaited_group.join();
        EXPECT_EQ(unrelated_run_count, 0);
        return total;
    });
    for (int i = 0; i < 1000; ++i) {
        unrelated_group.exec([&] { ++unrelated_run_count; });
        if (i % 100 == 99) awaited_group.exec([] { return 1; });
    }
    all_queued.arrive();
    EXPECT_EQ(waiter.get(), 10);
    unrelated_group.join();
    EXPECT_EQ(unrelated_run_count, 1000);
}

TEST(Waiting, SingleWorkerWakesForDependencyThatBecomesReadyLater) {
    TestPool pool(1);
    PTL::Promise<int> promise;
    TaskGroup<int> group(std::plus<>{}, &pool);
    group.exec([&] { return promise.get_future().then([](int value) { return value * 2; }); });
    auto waiter = async(pool, [&] { return group.join(); });

    wait_until_other_threads_sleep();
    Latch late_task_started;
    group.exec([&] {
        late_task_started.arrive();
        return 1;
    });
    late_task_started.wait();
    wait_until_other_threads_sleep();
    promise.set_value(20);
    EXPECT_EQ(waiter.get(), 41);
}

TEST(Waiting, RunsSubtasksOfStolenTask) {
    TestPool pool(2);
    run_on_pool(pool, [] {
        Latch task_stolen;
        TaskGroup<void> group;
        group.exec([&] {
            task_stolen.arrive();
            wait_until_other_threads_sleep();  // The parent is then inside `join`.
            Latch both_running(2);
            TaskGroup<void> subtasks;
            for (int i = 0; i < 2; ++i) subtasks.exec([&] { both_running.arrive_and_wait(); });
        });
        task_stolen.wait();
        group.join();
    });
}

TEST(Waiting, FindsTaskDeepInDequeOfBlockedWorker) {
    TestPool pool(2);
    Latch both_running(2);
    Latch all_queued;
    Latch join_returned;
    TaskGroup<void> unrelated_group(&pool);
    TaskGroup<void> awaited_group(&pool);
    unrelated_group.exec([&] {
        both_running.arrive_and_wait();
        for (int i = 0; i < 200; ++i) (i == 100 ? awaited_group : unrelated_group).exec([] {});
        all_queued.arrive();
        join_returned.wait();
    });
    run_on_pool(pool, [&] {
        both_running.arrive_and_wait();
        all_queued.wait();
        awaited_group.join();
        join_returned.arrive();
    });
    unrelated_group.join();
}

TEST_P(Waiting, CompletesInsideCompletionOfAnotherFuture) {
    int completed_wait_count = 0;
    const auto wait_for_chain = [&] {
        completed_wait_count +=
            async(pool, [] { return 1; }).then([](int value) { return value; }).get();
    };

    // The closure's destructor runs when the future that its task returned completes.
    std::shared_ptr<void> waiting_deleter(nullptr, [&](void* /*pointer*/) { wait_for_chain(); });
    async(pool, [captured = std::move(waiting_deleter)] { return async([] {}); }).get();

    // A pool with zero workers runs a continuation on the thread that completes its input.
    TestPool inline_pool(0);
    Latch continuation_attached;
    auto continuation =
        async(pool, [&] { continuation_attached.wait(); }).then(inline_pool, wait_for_chain);
    continuation_attached.arrive();
    continuation.get();
    EXPECT_EQ(completed_wait_count, 2);
}

}  // namespace
}  // namespace test
