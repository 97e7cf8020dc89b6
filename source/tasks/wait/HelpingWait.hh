#pragma once

#include "scheduler/Worker.hh"
#include "support/SpinWait.hh"
#include "tasks/WorkerLoop.hh"
#include "tasks/wait/BlockedWait.hh"
#include "tasks/wait/DependencySet.hh"
#include "tasks/wait/Wait.hh"

#include <chrono>
#include <optional>

namespace PTL::detail {

/// One wait of a worker, during which it runs the tasks that the wait depends on, and no others.
/// The technique is known as helping, and its restricted form as leapfrogging.
///
/// Only the worker's own thread uses the object. See "How a wait helps" in
/// docs/architecture/waiting.md for the search order.
class HelpingWait {
public:
    HelpingWait(Worker& worker, WaitCondition& condition, os::TimePoint deadline) noexcept
        : worker_(worker),
          scheduler_(worker.get_scheduler()),
          condition_(condition),
          deadline_(deadline),
          dependencies_(condition) {
        PTL_ASSERT(&worker == Worker::get_current());
    }

    /// Returns true once the condition is satisfied, or false at the deadline or for a deadlock.
    ///
    /// This frame stays on the stack under each task that the wait runs, so everything that needs
    /// stack space is in the out-of-line functions.
    bool run_until_satisfied() noexcept {
        for (TaskEntry task; find_next_task(task);) {
            run_task(worker_, task);
            if (task.scope.is_future() && !try_remove_stale_entries())
                worker_.record_stale_entry(FutureState::is_stale_entry);
            spin_wait_.reset();
            sleep_backoff_ = {};
        }
        flush_completion_count(worker_);
        if (condition_.group) update_steal_throttle();
        try_remove_stale_entries();
        return condition_.is_satisfied();
    }

private:
    /// Blocks until it can store a dependency in `task`. Returns false when the wait is over.
    PTL_NOINLINE bool find_next_task(TaskEntry& task) noexcept;

    /// Returns true if the wait has a deadline, and an idle worker can run its dependencies.
    bool should_leave_tasks_to_idle_workers() const noexcept;

    /// Searches everywhere but at the tail of the worker's own deque. Does not block.
    bool try_find_remote_task(TaskEntry& task) noexcept;

    /// Searches exhaustively, and returns true if it has stored a dependency in `task`. Otherwise
    /// it sleeps until there may be one, and returns false.
    bool find_task_or_sleep(TaskEntry& task) noexcept;

    /// Throttles steal requests to this worker if the wait was too short to gain from thieves.
    void update_steal_throttle() noexcept;

    /// Removes the stale entries at the tail of the worker's deque, which futures leave when a wait
    /// claims them directly. Returns false if there was none.
    PTL_NOINLINE bool try_remove_stale_entries() noexcept;

    Worker& worker_;
    Scheduler& scheduler_;
    WaitCondition& condition_;
    const os::TimePoint deadline_;
    const os::TimePoint start_time_ = condition_.group ? os::Clock::now() : os::TimePoint();
    DependencySet dependencies_;
    SpinWait spin_wait_;
    std::chrono::microseconds sleep_backoff_{};  ///< Zero until a sleep, and again after a task.
    std::optional<BlockedWait> blocked_wait_;    ///< Created before the first indefinite sleep.
    /// True if the last search found a dependency that is blocked in a wait on another pool.
    bool has_cross_pool_dependency_ = false;
};

}  // namespace PTL::detail
