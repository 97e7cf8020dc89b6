#include "scheduler/IdleWorkers.hh"

#include "support/WaitTable.hh"
#include "tests/harness/Threads.hh"
#include "tests/harness/Waiting.hh"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <array>
#include <atomic>
#include <cstddef>
#include <optional>
#include <thread>
#include <vector>

namespace test {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;
namespace detail = PTL::detail;
namespace tuning = PTL::detail::tuning;

/// An open pool of simulated workers. Their parkers have resume callbacks, so `park` never blocks
/// and one thread can drive all transitions.
class IdleWorkers : public testing::Test {
protected:
    static constexpr std::size_t worker_count = 6;

    IdleWorkers() {
        idle_workers.open_pool();
        for (std::size_t index = 0; index < worker_count; ++index) {
            idle_workers.register_worker();
            parkers[index].set_resume_callback([this, index] { resumed_indices.push_back(index); });
        }
    }

    /// Takes a running worker through searching to parked. Returns the result of `prepare_park`.
    std::optional<detail::IdleWorkers::ParkEpoch> park_worker(std::size_t index) {
        idle_workers.start_searching();
        const auto epoch = idle_workers.prepare_park(parkers[index]);
        EXPECT_FALSE(detail::IdleWorkers::park(parkers[index]));
        return epoch;
    }

    /// Parks all workers in the order of their indices, and returns the epoch of the last.
    detail::IdleWorkers::ParkEpoch park_all_workers() {
        for (std::size_t index = 0; index + 1 < worker_count; ++index) park_worker(index);
        return park_worker(worker_count - 1).value();
    }

    detail::IdleWorkers idle_workers;
    std::array<detail::IdleWorkers::Parker, worker_count> parkers;
    std::vector<std::size_t> resumed_indices;
};

TEST_F(IdleWorkers, NewPoolIsClosedUntilOpened) {
    detail::IdleWorkers new_pool;
    EXPECT_TRUE(new_pool.is_closed());
    EXPECT_FALSE(new_pool.notify_work_available());
    new_pool.open_pool();
    EXPECT_TRUE(new_pool.notify_work_available());
    new_pool.close_empty_pool();
    EXPECT_TRUE(new_pool.is_closed());
}

TEST_F(IdleWorkers, CountsSearchingAndParkedWorkers) {
    EXPECT_EQ(idle_workers.get_worker_count(), worker_count);
    EXPECT_EQ(idle_workers.get_idle_count(), 0U);
    park_worker(0);
    EXPECT_EQ(idle_workers.start_searching(), 1U);
    EXPECT_EQ(idle_workers.start_searching(), 2U);
    EXPECT_EQ(idle_workers.get_parked_count(), 1U);
    EXPECT_EQ(idle_workers.get_idle_count(), 3U);
}

TEST_F(IdleWorkers, OnlyLastSearcherReceivesParkEpoch) {
    idle_workers.start_searching();
    idle_workers.start_searching();
    EXPECT_FALSE(idle_workers.prepare_park(parkers[0]).has_value());
    EXPECT_TRUE(idle_workers.prepare_park(parkers[1]).has_value());
}

TEST_F(IdleWorkers, NotificationUnparksLastParkedWorkerUnlessOneIsSearching) {
    park_worker(0);
    park_worker(1);
    EXPECT_TRUE(idle_workers.notify_work_available());
    EXPECT_THAT(resumed_indices, ElementsAre(1));
    // Worker 1 is searching now.
    EXPECT_TRUE(idle_workers.notify_work_available());
    EXPECT_THAT(resumed_indices, ElementsAre(1));
}

TEST_F(IdleWorkers, NotificationWakesThreadsWaitingForWork) {
    detail::OneShotEvent event;
    const detail::WaitRegistration registration(event, &detail::work_available_key);
    idle_workers.notify_work_available();
    const auto deadline = PTL::os::Clock::now() + default_timeout;
    event.wait_until(deadline);
    EXPECT_TRUE(PTL::os::Clock::now() < deadline);
}

TEST_F(IdleWorkers, LastSearcherToFindWorkUnparksReplacement) {
    park_worker(0);
    idle_workers.start_searching();
    idle_workers.start_searching();
    idle_workers.stop_searching();
    EXPECT_THAT(resumed_indices, IsEmpty());
    idle_workers.stop_searching();
    EXPECT_THAT(resumed_indices, ElementsAre(0));
}

TEST_F(IdleWorkers, UnparkBeforeParkCancelsPark) {
    idle_workers.start_searching();
    idle_workers.prepare_park(parkers[0]);
    idle_workers.unpark_worker(parkers[0]);
    EXPECT_TRUE(detail::IdleWorkers::park(parkers[0]));
    EXPECT_THAT(resumed_indices, IsEmpty());
    EXPECT_EQ(idle_workers.get_parked_count(), 0U);
    EXPECT_EQ(idle_workers.get_idle_count(), 1U);
}

TEST_F(IdleWorkers, UnparkWorkerAffectsOnlyThatParkedWorker) {
    for (const std::size_t index : {0U, 1U, 2U}) park_worker(index);
    idle_workers.unpark_worker(parkers[3]);
    idle_workers.unpark_worker(parkers[1]);
    idle_workers.unpark_worker(parkers[1]);
    EXPECT_THAT(resumed_indices, ElementsAre(1));
    idle_workers.unpark_additional_workers([] { return worker_count; });
    EXPECT_THAT(resumed_indices, ElementsAre(1, 2, 0));
}

TEST_F(IdleWorkers, AdditionalWakeupsStopAtTargetAndAtLimit) {
    park_all_workers();
    idle_workers.unpark_additional_workers([] { return 2U; });
    EXPECT_EQ(resumed_indices.size(), 2U);
    idle_workers.unpark_additional_workers([] { return worker_count; });
    EXPECT_EQ(resumed_indices.size(), 2U + tuning::max_wakeup_count);
}

TEST_F(IdleWorkers, DrainingAndUnregisteringEachUnparkOneWorker) {
    park_worker(0);
    idle_workers.begin_draining();
    EXPECT_TRUE(idle_workers.is_draining());
    EXPECT_THAT(resumed_indices, ElementsAre(0));

    idle_workers.prepare_park(parkers[0]);
    EXPECT_FALSE(detail::IdleWorkers::park(parkers[0]));
    idle_workers.unregister_worker();
    EXPECT_EQ(idle_workers.get_worker_count(), worker_count - 1);
    EXPECT_THAT(resumed_indices, ElementsAre(0, 0));
}

TEST_F(IdleWorkers, ClosingUnparksAllWorkersAndPreventsParking) {
    idle_workers.close_if_all_parked(park_all_workers());
    EXPECT_TRUE(idle_workers.is_closed());
    EXPECT_EQ(resumed_indices.size(), worker_count);
    EXPECT_FALSE(idle_workers.notify_work_available());
    EXPECT_FALSE(idle_workers.prepare_park(parkers[0]).has_value());
    EXPECT_TRUE(detail::IdleWorkers::park(parkers[0]));
}

TEST_F(IdleWorkers, DoesNotCloseWhileWorkerIsRunning) {
    idle_workers.close_if_all_parked(park_worker(0).value());
    EXPECT_FALSE(idle_workers.is_closed());
}

TEST_F(IdleWorkers, DoesNotCloseWithStaleEpoch) {
    const detail::IdleWorkers::ParkEpoch stale_epoch = park_all_workers();
    idle_workers.unpark_worker(parkers[0]);
    const detail::IdleWorkers::ParkEpoch current_epoch =
        idle_workers.prepare_park(parkers[0]).value();
    idle_workers.close_if_all_parked(stale_epoch);
    EXPECT_FALSE(idle_workers.is_closed());
    idle_workers.close_if_all_parked(current_epoch);
    EXPECT_TRUE(idle_workers.is_closed());
}

TEST_F(IdleWorkers, ClassifiesTasksByLastRecordedDuration) {
    EXPECT_TRUE(idle_workers.has_long_tasks());
    idle_workers.record_task_duration(tuning::min_long_task_duration);
    EXPECT_FALSE(idle_workers.has_long_tasks());
    idle_workers.record_task_duration(tuning::min_long_task_duration + 1ns);
    EXPECT_TRUE(idle_workers.has_long_tasks());
}

/// Runs the parking protocol for one worker, with `queued_count` as the only queue, until the pool
/// is closed. Returns the number of tasks that the worker took.
int run_simulated_worker(detail::IdleWorkers& idle_workers, detail::IdleWorkers::Parker& parker,
                         std::atomic<int>& queued_count) {
    int taken_count = 0;
    idle_workers.start_searching();
    while (!idle_workers.is_closed()) {
        if (queued_count.exchange(0) != 0) {
            idle_workers.stop_searching();
            ++taken_count;
            idle_workers.start_searching();
            continue;
        }
        if (const auto epoch = idle_workers.prepare_park(parker)) {
            const bool can_close = idle_workers.is_draining();
            if (queued_count.load() != 0) {
                idle_workers.unpark_worker(parker);
            } else if (can_close) {
                idle_workers.close_if_all_parked(*epoch);
            }
        }
        EXPECT_TRUE(detail::IdleWorkers::park(parker));
    }
    idle_workers.stop_searching();
    return taken_count;
}

// The producer queues each task only after the previous one has been taken, so that no later
// notification can make up for a lost one.
TEST_F(IdleWorkers, NoWakeupIsLostWithConcurrentWorkers) {
    constexpr int thread_count = 3;
    constexpr int task_count = 2000;
    detail::IdleWorkers pool;
    std::array<detail::IdleWorkers::Parker, thread_count> blocking_parkers;
    std::atomic<int> queued_count{0};
    std::atomic<int> taken_count{0};
    pool.open_pool();
    for (int i = 0; i < thread_count; ++i) pool.register_worker();

    run_on_threads(thread_count + 1, [&](int thread_index) {
        if (thread_index < thread_count) {
            auto& parker = blocking_parkers[static_cast<std::size_t>(thread_index)];
            taken_count += run_simulated_worker(pool, parker, queued_count);
            return;
        }
        const auto deadline = std::chrono::steady_clock::now() + default_timeout;
        for (int i = 0; i < task_count && queued_count.load() == 0; ++i) {
            queued_count.store(1);
            EXPECT_TRUE(pool.notify_work_available());
            while (queued_count.load() != 0 && std::chrono::steady_clock::now() < deadline)
                std::this_thread::yield();
        }
        pool.begin_draining();
    });
    EXPECT_EQ(taken_count, task_count);
    EXPECT_EQ(pool.get_idle_count(), 0U);
}

}  // namespace
}  // namespace test
