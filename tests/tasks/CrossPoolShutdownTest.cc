// Tests of a worker that shuts down or shrinks another pool, and waits for its workers to exit.

#include "tests/harness/Harness.hh"

#include <atomic>
#include <stdexcept>

namespace test {
namespace {

using PTL::Future;

TEST(CrossPoolShutdown, RunsNoUnrelatedTask) {
    PTL_SKIP_ON_TBB("a waiting thread helps only one pool");
    TestPool outer_pool(1);
    TestPool inner_pool(1);
    Latch futures_created;
    bool is_shut_down = false;
    Future<void> shutdown_task = PTL::async(outer_pool, [&] {
        futures_created.wait();
        // The first input delays the shutdown until the calling worker sleeps in it.
        const auto unrelated = PTL::when_all(PTL::async(inner_pool, wait_until_other_threads_sleep),
                                             PTL::async([&] { EXPECT_TRUE(is_shut_down); }));
        inner_pool.destroy_threadpool();
        is_shut_down = true;
    });
    auto dependent = PTL::async(inner_pool, [&] { return std::move(shutdown_task); });
    futures_created.arrive();
    dependent.get();
    outer_pool.destroy_threadpool();
}

TEST(CrossPoolShutdown, WorkerOfOtherPoolRunsDependencies) {
    PTL_SKIP_ON_TBB("a waiting thread helps only one pool");
    TestPool outer_pool(1);
    std::atomic<int> run_count{0};
    const auto count_run = [&] { ++run_count; };
    run_on_pool(outer_pool, [&] {
        TestPool inner_pool(2);
        PTL::async(outer_pool, count_run).then(inner_pool, count_run);
        PTL::async(inner_pool, [&] { return PTL::async(outer_pool, count_run); }).then(count_run);
        PTL::async(inner_pool, [&] { run_on_pool(outer_pool, count_run); });
        PTL::when_all(PTL::async(inner_pool, count_run), PTL::async(outer_pool, count_run))
            .then(count_run);
        inner_pool.destroy_threadpool();
        EXPECT_EQ(run_count.exchange(0), 8);

        inner_pool.resize(2);
        Latch both_started(2);
        const auto wait_on_outer_pool = [&] {
            both_started.arrive_and_wait();
            PTL::TaskGroup<void>(&outer_pool).exec(count_run);
        };
        for (int i = 0; i < 2; ++i) PTL::async(inner_pool, wait_on_outer_pool);
        both_started.wait();
        inner_pool.resize(1);
        EXPECT_GE(run_count.load(), 1);
    });
    EXPECT_EQ(run_count.load(), 2);
}

TEST(CrossPoolShutdown, ThrowsInTaskThatWaitsForShutdown) {
    PTL_SKIP_ON_TBB("a waiting thread helps only one pool");
    TestPool outer_pool(1);
    TestPool inner_pool(1);
    Latch future_assigned;
    Future<void> shutdown_task;
    auto waiter = PTL::async(inner_pool, [&] {
        future_assigned.wait();
        shutdown_task.wait();
    });
    shutdown_task = PTL::async(outer_pool, [&] { inner_pool.destroy_threadpool(); });
    future_assigned.arrive();
    EXPECT_THAT([&] { waiter.get(); },
                throws_with_message<std::logic_error>("depends on the calling task"));
    shutdown_task.wait();
}

}  // namespace
}  // namespace test
