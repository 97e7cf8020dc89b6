#pragma once

#include "PTL/detail/os/AllocationRetry.hh"
#include "PTL/detail/os/Atomic.hh"
#include "PTL/detail/os/Mutex.hh"
#include "PTL/detail/scheduler/TaskEntry.hh"
#include "PTL/detail/support/SpinLock.hh"

#include <algorithm>
#include <array>

namespace PTL::detail {

/// A FIFO of tasks that one specific worker must run, as for `execute_on_all_threads`.
///
/// Any thread may push, and only that worker pops. A mailbox is closed at first, and is open while
/// the worker has a thread that will empty it. `lock_` protects the tasks and the open flag. The
/// counts change under it, and the worker polls them without it.
class Mailbox {
public:
    struct AffinityTask {
        TaskEntry task;
        bool runs_during_wait;  ///< Whether the worker runs it even while it waits for other work.
    };

    /// Selects the tasks that an operation considers.
    enum Filter { all_tasks, during_wait_only };

    void open() noexcept { set_open(true); }

    /// Rejects later pushes. Tasks that are already queued can still be popped.
    void close() noexcept { set_open(false); }

    /// Appends `affinity_task`. Returns false if the mailbox is closed.
    bool try_push(const AffinityTask& affinity_task) {
        const LockGuard lock(lock_);
        if (!is_open_) return false;
        tasks_.push_back(affinity_task);
        ++task_counts_[all_tasks];
        if (affinity_task.runs_during_wait) ++task_counts_[during_wait_only];
        return true;
    }

    /// Returns true if a queued task matches `filter`.
    bool has_tasks(Filter filter) const noexcept { return task_counts_[filter].load() != 0; }

    /// Moves the oldest task that matches `filter` to `task`. Returns false if there is none.
    bool try_pop(TaskEntry& task, Filter filter) noexcept {
        if (!has_tasks(filter)) return false;
        const LockGuard lock(lock_);
        const auto found = std::ranges::find_if(tasks_, [filter](const AffinityTask& candidate) {
            return filter == all_tasks || candidate.runs_during_wait;
        });
        if (found == tasks_.end()) return false;
        task = found->task;
        --task_counts_[all_tasks];
        if (found->runs_during_wait) --task_counts_[during_wait_only];
        tasks_.erase(found);
        return true;
    }

private:
    void set_open(bool is_open) noexcept {
        const LockGuard lock(lock_);
        is_open_ = is_open;
    }

    SpinLock lock_;
    bool is_open_ PTL_GUARDED_BY(lock_) = false;
    std::array<Atomic<unsigned>, 2> task_counts_{};  ///< Indexed by `Filter`.
    RetryingVector<AffinityTask> tasks_ PTL_GUARDED_BY(lock_);
};

}  // namespace PTL::detail
