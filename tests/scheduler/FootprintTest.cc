// Idle threads use no CPU time, and completed tasks hold no memory.

#include "tests/harness/Harness.hh"

#include <cstddef>
#include <optional>
#include <string>
#include <thread>

namespace test {
namespace {

using PTL::TaskGroup;

constexpr const char* no_heap_statistics = "sanitizers replace the allocator that reports heap use";

/// Returns true if the other threads of the process use almost no CPU time for 100 ms.
bool are_other_threads_idle() {
    const CpuUsage before = get_cpu_usage();
    std::this_thread::sleep_for(100ms);  // This is the measurement interval.
    const CpuUsage after = get_cpu_usage();
    return after.context_switch_count - before.context_switch_count <= 3 &&
           after.cpu_time - before.cpu_time < 10ms;
}

TEST(Footprint, IdlePoolUsesNoCpu) {
    TestPool pool(4);
    TaskGroup<void> group(&pool);
    for (int i = 0; i < 1000; ++i) group.exec([] {});
    group.join();
    EXPECT_TRUE(wait_until(are_other_threads_idle));
}

TEST(Footprint, WaitingThreadsUseNoCpu) {
    TestPool pool(4);
    Latch task_started;
    Latch measurement_done;
    TaskGroup<void> blocked_group(&pool);
    blocked_group.exec([&] {
        task_started.arrive();
        measurement_done.wait();
    });
    task_started.wait();
    auto group_waiter = PTL::async(pool, [&] { blocked_group.wait(); });
    auto future_waiter = PTL::async(pool, [&] { group_waiter.wait(); });
    std::thread external_waiter([&] { blocked_group.wait(); });

    EXPECT_TRUE(wait_until(are_other_threads_idle));
    measurement_done.arrive();
    external_waiter.join();
    future_waiter.get();
}

TEST(Footprint, CompletedVoidTasksHoldNoMemory) {
    if (is_sanitized_build) GTEST_SKIP() << no_heap_statistics;
    TestPool pool(1);
    TaskGroup<void> group(&pool);
    const std::size_t initial_bytes = get_heap_usage_bytes();
    const auto submit_tasks = [&] {
        for (int i = 0; i < 300'000; ++i) group.exec([text = std::string(40, 'x')] {});
    };
    Latch tasks_queued;
    group.exec([&] { tasks_queued.wait(); });
    group.exec(submit_tasks);
    submit_tasks();
    EXPECT_GT(get_heap_usage_bytes(), initial_bytes + 20'000'000);
    tasks_queued.arrive();
    // The memory must be freed although nothing calls `wait` or `join`.
    EXPECT_TRUE(wait_until(
        [&] { return group.pending() == 0 && get_heap_usage_bytes() < initial_bytes + 200'000; }));
}

TEST(Footprint, LongWaitHasBoundedMemory) {
    if (is_sanitized_build) GTEST_SKIP() << no_heap_statistics;
    TestPool pool(1);
    TestPool other_pool(1);
    const std::size_t initial_bytes = get_heap_usage_bytes();
    int item_count = 0;
    const auto produce_item = [&]() -> std::optional<int> {
        if (++item_count < 50'000) return item_count;
        EXPECT_LT(get_heap_usage_bytes(), initial_bytes + 4'000'000);
        return std::nullopt;
    };
    run_on_pool(pool, [&] {
        PTL::parallel_pipeline(40, produce_item, PTL::parallel_stage([&](int item) {
                                   return PTL::async(item % 2 == 0 ? pool : other_pool, [] {});
                               }));
    });
}

// The only worker runs each future's task directly, which leaves stale entries in its deque.
TEST(Footprint, LongTaskUsingFuturesHasBoundedMemory) {
    if (is_sanitized_build) GTEST_SKIP() << no_heap_statistics;
    TestPool pool(1);
    run_on_pool(pool, [] {
        const std::size_t initial_bytes = get_heap_usage_bytes();
        for (int i = 0; i < 100'000; ++i) {
            auto first = PTL::async([] {});
            auto second = PTL::async([] {}).then([] {});
            first.get();
            second.get();
        }
        for (int i = 0; i < 100'000; ++i) {
            TaskGroup<void> group;
            group.exec([] { return PTL::async([] {}); });
        }
        EXPECT_LT(get_heap_usage_bytes(), initial_bytes + 200'000);
    });
}

}  // namespace
}  // namespace test
