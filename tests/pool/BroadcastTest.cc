// Tests of ThreadPool::execute_on_all_threads and execute_on_specific_threads.

#include "tests/harness/Harness.hh"

#include <set>
#include <stdexcept>

namespace test {
namespace {

PTL_TEST_ON_POOLS(Broadcast);

/// A callable that records the id of the thread of each call.
class ThreadIdRecorder {
public:
    void operator()() {
        const std::lock_guard lock(mutex_);
        ids_.insert(std::this_thread::get_id());
    }

    // The getters require that all calls have returned.
    const std::multiset<std::thread::id>& get_ids() const { return ids_; }
    std::set<std::thread::id> get_distinct_ids() const { return {ids_.begin(), ids_.end()}; }

private:
    std::mutex mutex_;
    std::multiset<std::thread::id> ids_;
};

TEST_P(Broadcast, RunsOnceOnEachWorkerAndNotOnCaller) {
    ThreadIdRecorder task_threads;
    for (int round = 0; round < 100; ++round) {
        if (round % 25 == 0) wait_until_workers_park(pool);
        run_on_pool(pool, std::ref(task_threads));
        ThreadIdRecorder recorder;
        pool.execute_on_all_threads(recorder);
        const auto& ids = recorder.get_ids();
        ASSERT_EQ(ids.size(), recorder.get_distinct_ids().size());
        ASSERT_FALSE(ids.contains(std::this_thread::get_id()));
        ASSERT_THAT(ids, testing::IsSupersetOf(task_threads.get_distinct_ids()));
        ASSERT_TRUE(is_tbb_backend() || ids.size() == pool.size());
    }
}

TEST_P(Broadcast, RunsOnlyOnSelectedWorkers) {
    const std::thread::id worker_id = run_on_pool(pool, std::this_thread::get_id);
    ThreadIdRecorder recorder;
    pool.execute_on_specific_threads({worker_id, std::this_thread::get_id()}, recorder);
    EXPECT_THAT(recorder.get_ids(), ElementsAre(worker_id));
}

TEST_P(Broadcast, IsNotStarvedByOtherTasks) {
    PTL_SKIP_ON_TBB("a thread joins a broadcast only when its worker is idle");
    std::atomic<bool> should_stop{false};
    PTL::TaskGroup<void> group(&pool);
    const std::function<void()> resubmit = [&] {
        if (!should_stop) group.exec(resubmit);
    };
    for (int i = 0; i < 100; ++i) group.exec(resubmit);
    ThreadIdRecorder recorder;
    pool.execute_on_all_threads(recorder);
    should_stop = true;
    group.join();
    EXPECT_EQ(recorder.get_distinct_ids().size(), pool.size());
}

TEST_P(Broadcast, CompletesWhenCalledFromAwaitedTasks) {
    PTL_SKIP_ON_TBB("a broadcast from a task throws");
    constexpr std::size_t broadcast_count = 20;
    std::atomic<std::size_t> call_count{0};
    run_on_pool(pool, [&] {
        PTL::TaskGroup<void> group;
        for (std::size_t i = 0; i < broadcast_count; ++i)
            group.exec([&] { pool.execute_on_all_threads([&] { ++call_count; }); });
        // The other workers steal tasks, and block until this one waits in the group's destructor.
        wait_until_other_threads_sleep();
    });
    EXPECT_EQ(call_count, broadcast_count * pool.size());
}

TEST_P(Broadcast, FromTaskInterruptsWorkerThatWaitsForPromise) {
    PTL_SKIP_ON_TBB("a broadcast from a task throws");
    pool.resize(pool.size() + 1);
    PTL::Promise<void> promise;
    auto waiter = PTL::async(pool, [&] { promise.get_future().get(); });
    wait_until_other_threads_sleep();
    ThreadIdRecorder recorder;
    run_on_pool(pool, [&] { pool.execute_on_all_threads(recorder); });
    promise.set_value();
    waiter.get();
    EXPECT_EQ(recorder.get_distinct_ids().size(), pool.size());
}

TEST_P(Broadcast, RethrowsExceptionOfFunction) {
    std::atomic<bool> is_first_call{true};
    const auto throw_once = [&] {
        if (is_first_call.exchange(false)) throw std::runtime_error("broadcast failed");
    };
    EXPECT_THAT([&] { pool.execute_on_all_threads(throw_once); },
                throws_with_message<std::runtime_error>("broadcast failed"));
}

TEST_P(Broadcast, RunsOnCurrentWorkersAfterResize) {
    PTL_SKIP_ON_TBB("a broadcast runs on all of oneTBB's threads");
    for (const std::size_t worker_count : {4U, 1U, 0U, 3U}) {
        pool.resize(worker_count);
        ThreadIdRecorder recorder;
        pool.execute_on_all_threads(recorder);
        EXPECT_EQ(recorder.get_ids().size(), worker_count);
    }
}

}  // namespace
}  // namespace test
