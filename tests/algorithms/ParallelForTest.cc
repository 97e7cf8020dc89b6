// parallel_for, and its nesting with parallel_invoke and tasks.

#include "tests/harness/Harness.hh"

#include <algorithm>
#include <climits>
#include <deque>
#include <limits>
#include <numeric>
#include <random>

namespace {

using namespace test;

PTL_TEST_ON_POOLS(ParallelFor);

/// Runs a loop with `bounds`, and returns the indices that its body received, in ascending order.
template <class Index, class... Bounds>
std::vector<Index> collect_indices(PTL::ThreadPool& pool, Bounds... bounds) {
    std::mutex mutex;
    std::vector<Index> indices;
    PTL::parallel_for(pool, bounds..., [&](Index index) {
        const std::lock_guard lock(mutex);
        indices.push_back(index);
    });
    std::ranges::sort(indices);
    return indices;
}

TEST_P(ParallelFor, VisitsEachIndexOnce) {
    std::mt19937 random(1);
    for (int round = 0; round < 300; ++round) {
        std::vector<int> visit_counts(random() % (std::size_t{2} << (round % 16)));
        PTL::parallel_for(pool, 0, visit_counts.size(), [&](std::size_t i) { ++visit_counts[i]; });
        PTL::parallel_for(pool, 0, visit_counts.size(), [&](std::size_t begin, std::size_t end) {
            ASSERT_LT(begin, end);
            while (begin != end) ++visit_counts[begin++];
        });
        PTL::parallel_for(pool, visit_counts, [](int& count) { ++count; });
        ASSERT_EQ(visit_counts, std::vector<int>(visit_counts.size(), 3));
    }
}

TEST_P(ParallelFor, AcceptsAnyRandomAccessRange) {
    std::deque<int> numbers(3000, 1);
    int array[] = {1, 2};
    PTL::parallel_for(pool, numbers.begin() + 1000, numbers.end(), [](int& number) { number = 2; });
    PTL::parallel_for(pool, array, [](int& number) { number *= 2; });
    EXPECT_EQ(std::accumulate(numbers.begin(), numbers.end(), 0), 5000);
    EXPECT_THAT(array, ElementsAre(2, 4));
}

TEST_P(ParallelFor, DoesNothingForEmptyOrReversedRange) {
    EXPECT_THAT(collect_indices<int>(pool, 3, 3), ElementsAre());
    EXPECT_THAT(collect_indices<int>(pool, 3, -3), ElementsAre());
    EXPECT_THAT(collect_indices<unsigned>(pool, 0U, -3), ElementsAre());
    EXPECT_THAT(collect_indices<int>(pool, 9, 0, 2), ElementsAre());
    EXPECT_THAT(collect_indices<int>(pool, 0, 9, -2), ElementsAre());
}

TEST_P(ParallelFor, DoesNotOverflowAtLimitsOfIndexType) {
    constexpr auto max = std::numeric_limits<std::int64_t>::max();
    constexpr auto min = std::numeric_limits<std::int64_t>::min();
    EXPECT_THAT(collect_indices<int>(pool, INT_MAX - 2, INT_MAX),
                ElementsAre(INT_MAX - 2, INT_MAX - 1));
    EXPECT_THAT(collect_indices<int>(pool, INT_MAX - 4, INT_MAX, 3),
                ElementsAre(INT_MAX - 4, INT_MAX - 1));
    EXPECT_THAT(collect_indices<std::int64_t>(pool, min, max, max), ElementsAre(min, -1, max - 1));
    EXPECT_THAT(collect_indices<std::int64_t>(pool, max, min, min), ElementsAre(-1, max));
    EXPECT_THAT(collect_indices<std::int64_t>(pool, 0, std::int64_t{1} << 33, 3'000'000'000),
                ElementsAre(0, 3'000'000'000, 6'000'000'000));
    EXPECT_THAT(collect_indices<unsigned>(pool, 5U, 0U, -2), ElementsAre(1, 3, 5));
    EXPECT_EQ(collect_indices<std::int8_t>(pool, std::int8_t{-128}, std::int8_t{127}).size(), 255U);

    std::atomic<std::uint64_t> index_count{0};
    PTL::parallel_for(pool, min, max, [&](std::int64_t begin, std::int64_t end) {
        index_count += static_cast<std::uint64_t>(end) - static_cast<std::uint64_t>(begin);
    });
    EXPECT_EQ(index_count.load(), UINT64_MAX);
}

TEST_P(ParallelFor, ThrowsForZeroStepOrNegativeUnsignedBound) {
    EXPECT_THAT([&] { collect_indices<int>(pool, 0, 9, 0); },
                throws_with_message<std::invalid_argument>("step of 0"));
    EXPECT_THAT([&] { collect_indices<unsigned>(pool, -1, 9U); },
                throws_with_message<std::invalid_argument>("between -1 and an unsigned"));
}

TEST_P(ParallelFor, NestedCallsUseEnclosingPool) {
    std::atomic<int> call_count{0};
    const auto run_nested_loops = [&] {
        PTL::parallel_for(pool, 0, 20, [&](int) {
            PTL::parallel_for(0, 20, [&](int) {
                PTL::parallel_invoke([&] { ++call_count; },
                                     [&] { call_count += get_current_pool() == &pool; });
            });
            EXPECT_EQ(PTL::async(get_current_pool).get(), &pool);
        });
    };
    run_nested_loops();
    run_on_pool(pool, run_nested_loops);
    run_on_threads(3, [&](int) { run_nested_loops(); });
    EXPECT_EQ(call_count.load(), 5 * 800);
}

TEST_P(ParallelFor, RunsBlockingItemsConcurrentlyAfterShortRuns) {
    PTL_SKIP_ON_TBB("there are only as many threads as CPUs");
    // All runs have the same body type, and so share one cost estimate.
    const auto run_loop = [&](Latch* all_started) {
        PTL::parallel_for(pool, 0, pool.size(), [all_started](std::size_t) {
            if (all_started) all_started->arrive_and_wait();
        });
    };
    for (const bool is_called_from_task : {false, true}) {
        for (int round = 0; round < 50; ++round) run_loop(nullptr);
        wait_until_workers_park(pool);
        Latch all_started(static_cast<int>(pool.size()));
        if (is_called_from_task) {
            run_on_pool(pool, [&] { run_loop(&all_started); });
        } else {
            run_loop(&all_started);
        }
    }
}

TEST_P(ParallelFor, StopsAndRethrowsOnException) {
    // The range is too long to finish, so this returns only if the loop stops early.
    const auto run_throwing_loop = [&] {
        PTL::parallel_for(pool, 0, std::int64_t{1} << 60, [](std::int64_t begin, std::int64_t) {
            if (begin == 0) throw std::runtime_error("invalid item");
        });
    };
    EXPECT_THAT(run_throwing_loop, throws_with_message<std::runtime_error>("invalid item"));
    EXPECT_THAT([&] { PTL::parallel_invoke(pool, [] {}, run_throwing_loop); },
                throws_with_message<std::runtime_error>("invalid item"));
    EXPECT_EQ(collect_indices<int>(pool, 0, 100).size(), 100U);
}

TEST_P(ParallelFor, StopsWhenCallingGroupIsCancelled) {
    std::atomic<int> item_count{0};
    PTL::TaskGroup<int> group(std::plus<>{}, &pool);
    group.exec([&] {
        PTL::parallel_for(0, 1000, [&](int) {
            PTL::parallel_for(0, 1000, [&](int) {
                if (++item_count == 1500) group.cancel();
            });
        });
        ADD_FAILURE() << "the cancelled loop returned instead of throwing Cancelled";
        return 1;
    });
    EXPECT_EQ(group.join(), 0);
    EXPECT_LT(item_count.load(), 500'000);
}

TEST_P(ParallelFor, AccumulatesInPerWorkerValues) {
    PTL::PerWorker<std::vector<int>> indices;
    PTL::PerWorker<long> sums(0);
    EXPECT_EQ(sums.combine(std::plus<>{}), 0);
    PTL::parallel_for(pool, 0, 10'000, [&](int i) {
        indices.local().push_back(i);
        sums.local() += i;
    });
    std::size_t index_count = 0;
    indices.for_each([&](const std::vector<int>& local) { index_count += local.size(); });
    EXPECT_EQ(index_count, 10'000U);
    EXPECT_EQ(sums.combine(std::plus<>{}), 49'995'000);
    sums.clear();
    EXPECT_EQ(sums.local(), 0);
}

TEST(ParallelFor, RunsOnlyOnWorkersIfPoolHasInitializer) {
    static thread_local bool is_initialized = false;
    PTL::ThreadPool::Config config;
    config.pool_size = 2;
    config.initializer = [] { is_initialized = true; };
    TestPool pool(config);
    PTL::parallel_for(pool, 0, 1000, [](int) { ASSERT_TRUE(is_initialized); });
}

TEST(ParallelFor, CompletesWhileAllWorkersAreBlocked) {
    PTL_SKIP_ON_TBB("there are only as many threads as CPUs");
    TestPool pool(2);
    Latch workers_blocked(2);
    Latch loop_completed;
    PTL::TaskGroup<void> group(&pool);
    for (int i = 0; i < 2; ++i) {
        group.exec([&] {
            workers_blocked.arrive();
            loop_completed.wait();
        });
    }
    workers_blocked.wait();
    PTL::parallel_for(pool, 0, 4,
                      [&](int) { EXPECT_EQ(collect_indices<int>(pool, 0, 100).size(), 100U); });
    loop_completed.arrive();
}

TEST(ParallelFor, IsHelpedByWaiterThatDependsOnIt) {
    PTL_SKIP_ON_TBB("there are only as many threads as CPUs");
    TestPool pool(2);
    run_on_pool(pool, [] {
        Latch task_stolen;
        Latch both_items_started(2);
        PTL::TaskGroup<void> group;
        group.exec([&] {
            task_stolen.arrive();
            PTL::parallel_for(0, 2, [&](int) { both_items_started.arrive_and_wait(); });
        });
        task_stolen.wait();
        group.join();
    });
}

TEST(ParallelFor, IsNotHelpedByUnrelatedWaiter) {
    PTL_SKIP_ON_TBB("there are only as many threads as CPUs");
    TestPool pool(2);
    PTL::Promise<void> promise;
    std::atomic<std::thread::id> waiter_id{};
    auto waiting_task = PTL::async(pool, [&] {
        auto continuation = promise.get_future().then([] {});
        waiter_id = std::this_thread::get_id();
        continuation.get();
    });
    ASSERT_TRUE(wait_until([&] { return waiter_id.load() != std::thread::id(); }));
    for (int round = 0; round < 200; ++round) {
        PTL::parallel_for(pool, 0, 1000,
                          [&](int) { ASSERT_NE(waiter_id, std::this_thread::get_id()); });
    }
    promise.set_value();
    waiting_task.get();
}

TEST(ParallelFor, RunsOnCallerWithZeroWorkers) {
    TestPool pool(0);
    int sum = 0;
    PTL::parallel_for(pool, 0, 100, [&](int i) { PTL::parallel_invoke([&] { sum += i; }); });
    EXPECT_EQ(sum, 4950);
}

TEST(ParallelFor, WaitsForReturnedFutures) {
    TestPool pool(2);
    std::atomic<int> completed_count{0};
    const auto start_slow_task = [&](auto... /*index*/) {
        return PTL::async([&] {
            sleep_for_observation_window();  // An algorithm that did not wait would return now.
            ++completed_count;
        });
    };
    PTL::parallel_for(pool, 0, 2, start_slow_task);
    PTL::parallel_invoke(pool, start_slow_task);
    EXPECT_EQ(completed_count.load(), 3);
}

}  // namespace
