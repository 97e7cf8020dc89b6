#pragma once

#include "support/RetryingContainers.hh"
#include "tasks/wait/BlockedWait.hh"

namespace PTL::detail {

using SchedulerSet = RetryingUnorderedSet<Scheduler*>;

/// The scopes that must complete before one blocked wait can: its transitive closure in the
/// wait-for graph, up to `tuning::max_deadlock_search_size` scopes.
///
/// Construct and use it only under the mutex of the `BlockedWaitRegistry`. Destroy it after that
/// has been released, because it may hold the last reference to a future.
class WaitForClosure {
public:
    /// Starts with the condition of `wait` and the futures that it depends on. `all_waits` is the
    /// registry's list.
    WaitForClosure(const BlockedWait& wait, BlockedWaitList all_waits);

    /// Finds another wait that blocks a task in the closure, adds its condition, and returns that
    /// wait. Returns null if there is none.
    const BlockedWait* expand_next_wait();

    /// Returns true if the closure has a task that cannot complete before `wait` returns.
    bool contains_wait(const BlockedWait& wait) const noexcept;

    /// Returns true if `scope` is in the closure, directly or as a local variable of a task in it.
    bool contains_scope(const TaskScope& scope) const noexcept;

    /// Returns false if dependencies were left out: at the size limit, or at a wait for the waiting
    /// task's own group.
    bool is_complete() const noexcept { return is_complete_; }

    /// Returns true if each scope belongs to one of `schedulers`, so that only their workers can
    /// complete it or add dependencies to it.
    bool is_confined_to(const SchedulerSet& schedulers) const noexcept;

    /// Returns the scopes with a task that is runnable on `scheduler` or is in its overflow queue.
    RetryingVector<const TaskScope*> list_scopes_queued_on(Scheduler& scheduler) const;

private:
    /// Adds the scope of `condition` and the futures that it depends on. Returns false, and adds
    /// nothing, if the condition does not wait for all tasks of its scope.
    bool try_add_condition(const WaitCondition& condition);

    /// Returns true if `frame`, which may be null, or an ancestor runs a task of the closure.
    bool contains_frame(const TaskFrame* frame) const noexcept;

    BlockedWaitList remaining_waits_;
    RetryingVector<const WaitCondition*> conditions_;
    RetryingUnorderedSet<const TaskScope*> scopes_;
    /// The search queue. It keeps all references, so that no address in `scopes_` is reused.
    FutureStateVector futures_;
    bool is_complete_ = true;
};

}  // namespace PTL::detail
