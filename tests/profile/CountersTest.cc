#include "tests/harness/Harness.hh"

namespace test {
namespace {

PTL_TEST_ON_POOLS(PoolCounters);

/// Creates `2^depth - 1` tasks.
void spawn_binary_tree(int depth) {
    if (depth == 0) return;
    PTL::TaskGroup<void> group;
    group.exec(spawn_binary_tree, depth - 1);
    spawn_binary_tree(depth - 1);
}

TEST_P(PoolCounters, CountEachExecutedTaskOnce) {
    run_on_pool(pool, [] {
        spawn_binary_tree(10);
        std::vector<PTL::Future<void>> futures(20);
        for (auto& future : futures) future = PTL::async([] {});
        for (auto& future : futures) future.get();
        PTL::TaskGroup<void> cancelled_group;
        cancelled_group.cancel();
        cancelled_group.exec([] {});
    });
    pool.destroy_threadpool();
    EXPECT_EQ(pool.counters().tasks, 1 + 1023 + 20);
}

TEST_P(PoolCounters, CountStolenTasks) {
    const bool has_thief = pool.size() > 1;
    run_on_pool(pool, [&] {
        Latch stolen(has_thief ? 1 : 0);
        PTL::TaskGroup<void> group;
        group.exec([&] { stolen.arrive(); });
        stolen.wait();
    });
    EXPECT_EQ(pool.counters().steals, has_thief ? 1 : 0);
}

TEST(IdleTime, IncreasesOnlyWhileWorkerIsIdleOrWaiting) {
    TestPool pool(1);
    const auto get_idle_time = [&] { return pool.counters().idle_time; };
    const auto is_idle_time_increasing = [&] {
        const auto initial_time = get_idle_time();
        return wait_until([&] { return get_idle_time() > initial_time + 10ms; });
    };
    EXPECT_TRUE(is_idle_time_increasing());

    PTL::Promise<void> release;
    Latch started;
    auto task = PTL::async(pool, [&, released = release.get_future()] {
        const auto initial_time = get_idle_time();
        sleep_for_observation_window();
        EXPECT_EQ(get_idle_time(), initial_time);
        started.arrive();
        released.wait();
    });
    started.wait();
    EXPECT_TRUE(is_idle_time_increasing());
    release.set_value();
    task.get();

    pool.destroy_threadpool();
    const auto final_time = get_idle_time();
    sleep_for_observation_window();
    EXPECT_EQ(get_idle_time(), final_time);
}

}  // namespace
}  // namespace test
