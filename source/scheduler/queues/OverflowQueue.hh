#pragma once

#include "PTL/detail/os/Atomic.hh"
#include "PTL/detail/os/Mutex.hh"
#include "PTL/detail/scheduler/TaskEntry.hh"
#include "scheduler/Tuning.hh"
#include "support/RetryingContainers.hh"

#include <cstddef>
#include <list>
#include <span>

namespace PTL::detail {

/// A pool's global FIFO of tasks, with a hash index by scope.
///
/// Deques and injection queues give access only to their ends. A waiting worker whose dependencies
/// may be in the middle of one therefore *spills* those queues into this one, where it finds the
/// tasks of a scope in constant time. A worker whose thread detaches also spills its deque. Tasks
/// leave this queue only to run, so each task is spilled at most once.
///
/// The index key is `TaskScopePtr::find_shared_scope`, so the entries of all single-task futures
/// share the null key. Any thread may call any function. `mutex_` protects the list and the index,
/// and may be taken while a deque's lock is held.
class OverflowQueue {
public:
    /// Returns true for the entry of a future whose task has already been started elsewhere.
    using StalePredicate = bool (*)(const TaskEntry& task) noexcept;

    /// Appends `tasks`. The caller must then call `IdleWorkers::notify_work_available`.
    void push_tasks(std::span<const TaskEntry> tasks) noexcept;

    bool is_empty() const noexcept { return is_empty_.load(); }

    /// Returns true if a task of `scope`, a group or a `MultiTaskFuture`, is queued.
    bool has_tasks_in_scope(const TaskScope& scope) noexcept;

    /// Moves the oldest task to `task`. Returns false if the queue is empty.
    bool try_pop_oldest(TaskEntry& task) noexcept;

    /// Moves the oldest task of `scope` to `task`. Returns false if there is none.
    bool try_pop_from_scope(const TaskScope& scope, TaskEntry& task) noexcept;

    /// Tests the oldest task of up to `tuning::max_scanned_scope_count` scopes, in no particular
    /// order, and moves the first that satisfies `predicate` to `task`. Returns false if none does.
    /// `predicate` runs under the mutex, so the task's scope stays alive meanwhile.
    template <class Predicate>
    bool try_pop_if(Predicate predicate, TaskEntry& task) noexcept {
        if (is_empty()) return false;
        const LockGuard lock(mutex_);
        int scanned_count = 0;
        for (auto entry = scope_index_.begin();
             entry != scope_index_.end() && scanned_count < tuning::max_scanned_scope_count;
             ++entry, ++scanned_count) {
            if (!predicate(entry->second.oldest->task)) continue;
            pop_oldest_in_scope(entry, task);
            return true;
        }
        return false;
    }

    /// Removes the entries of single-task futures that satisfy `is_stale`, and invokes each with
    /// `skip` set, outside the mutex. Never removes the newest such entry. Returns the number of
    /// entries that it tested and kept.
    std::size_t remove_stale_entries(StalePredicate is_stale) noexcept;

private:
    struct Node;
    using NodeList = std::list<Node, RetryingAllocator<Node>>;
    using NodeIterator = NodeList::iterator;

    struct Node {
        TaskEntry task;
        NodeIterator next_in_scope;  ///< Not valid in the newest node of a scope.
    };

    /// The ends of the non-empty list that `Node::next_in_scope` links.
    struct ScopeTaskList {
        NodeIterator oldest;
        NodeIterator newest;
    };
    using ScopeIndex = RetryingUnorderedMap<const TaskScope*, ScopeTaskList>;

    void pop_oldest_in_scope(ScopeIndex::iterator entry, TaskEntry& task) noexcept
        PTL_REQUIRES(mutex_);

    /// Written under `mutex_`. It has its own cache line because searching workers poll it.
    alignas(cache_line_bytes) Atomic<bool> is_empty_{true};

    alignas(cache_line_bytes) Mutex mutex_;
    NodeList nodes_ PTL_GUARDED_BY(mutex_);
    ScopeIndex scope_index_ PTL_GUARDED_BY(mutex_);
};

}  // namespace PTL::detail
