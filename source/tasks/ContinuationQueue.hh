#pragma once

#include "PTL/detail/tasks/FutureState.hh"

#include <cstdint>
#include <utility>

namespace PTL::detail {

/// The edges whose inputs this thread has completed, and whose dependents it has yet to notify.
///
/// Notifying a dependent can complete it, and so on along a chain of any length. This class is a
/// trampoline that turns the recursion into a loop: a completion during `drain` only adds its
/// edges. Each thread has its own instance, so there is no lock.
class ContinuationQueue {
public:
    static ContinuationQueue& get_for_current_thread() noexcept {
        static thread_local ContinuationQueue queue;
        return queue;
    }

    /// Adds `edges`, the dependents of `completed_state` with the newest first, ahead of any
    /// earlier edges. Then calls `drain`, unless the queue is draining or `completed_state` is
    /// deferred.
    void push_edges(const FutureState& completed_state, FutureState::Edge* edges) noexcept;

    /// Keeps the completion of `state` from draining the queue. The caller must call `drain`.
    void defer_edges_of(const FutureState& state) noexcept { deferred_state_ = &state; }

    /// Notifies the dependent of each edge, and queues the tasks that become ready. If the last
    /// edge makes a task of `bypass_scheduler` ready, returns that state instead, for the caller to
    /// run.
    FutureStatePtr drain(const Scheduler* bypass_scheduler = nullptr) noexcept;

    /// Returns true inside `drain` or a `DeferContinuationsScope`, where completions only add
    /// edges.
    bool is_draining() const noexcept { return is_draining_; }

    /// Sets the result of `is_draining`, and returns its previous value.
    bool exchange_draining(bool value) noexcept { return std::exchange(is_draining_, value); }

    /// Counts one task of `group` as complete. While `drain` notifies consecutive dependents of
    /// that group, the count is buffered, which saves contended updates of the group's counter.
    void complete_group_task(GroupState& group) noexcept;

private:
    /// Starts buffering for `group`, which may be null, and reports the previous group's count.
    void switch_group(GroupState* group) noexcept;

    FutureState::Edge* ready_edges_ = nullptr;
    const FutureState* deferred_state_ = nullptr;
    bool is_draining_ = false;
    GroupState* buffered_group_ = nullptr;
    std::uint64_t buffered_completion_count_ = 0;
};

}  // namespace PTL::detail
