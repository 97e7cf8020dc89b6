#include "tasks/ContinuationQueue.hh"

#include "PTL/detail/tasks/ContinuationScopes.hh"
#include "PTL/detail/tasks/GroupState.hh"

namespace PTL::detail {

void ContinuationQueue::push_edges(const FutureState& completed_state,
                                   FutureState::Edge* edges) noexcept {
    PTL_ASSERT(completed_state.is_ready());
    while (edges) {  // Reverses the list, so that the oldest dependent is notified first.
        FutureState::Edge* const next = std::exchange(edges->next, ready_edges_);
        ready_edges_ = std::exchange(edges, next);
    }
    if (!is_draining_ && deferred_state_ != &completed_state) drain();
}

FutureStatePtr ContinuationQueue::drain(const Scheduler* bypass_scheduler) noexcept {
    FutureStatePtr bypass_task;
    deferred_state_ = nullptr;
    is_draining_ = true;
    while (ready_edges_) {
        // The edge is unlinked first, because notifying its dependent can free it.
        FutureState& dependent = *std::exchange(ready_edges_, ready_edges_->next)->dependent;
        switch_group(dependent.get_dependent_group());
        FutureStatePtr ready_task = dependent.decrement_pending_inputs();
        if (!ready_task) continue;
        if (bypass_scheduler && !ready_edges_ && ready_task->belongs_to(*bypass_scheduler)) {
            bypass_task = std::move(ready_task);
        } else {
            ready_task.detach()->enqueue_continuation();
        }
    }
    switch_group(nullptr);
    is_draining_ = false;
    return bypass_task;
}

void ContinuationQueue::complete_group_task(GroupState& group) noexcept {
    if (buffered_group_ != &group) return group.complete_tasks(1);
    ++buffered_completion_count_;
}

void ContinuationQueue::switch_group(GroupState* group) noexcept {
    if (group == buffered_group_) return;
    if (buffered_completion_count_ != 0)
        buffered_group_->complete_tasks(std::exchange(buffered_completion_count_, 0));
    buffered_group_ = group;
}

void FutureState::complete_group_task(GroupState& group) noexcept {
    ContinuationQueue::get_for_current_thread().complete_group_task(group);
}

DeferContinuationsScope::DeferContinuationsScope() noexcept
    : was_draining_(ContinuationQueue::get_for_current_thread().exchange_draining(true)) {}

DeferContinuationsScope::~DeferContinuationsScope() {
    if (!was_draining_) ContinuationQueue::get_for_current_thread().drain();
}

FlushContinuationsScope::FlushContinuationsScope() noexcept
    : was_draining_(ContinuationQueue::get_for_current_thread().is_draining()) {
    ContinuationQueue::get_for_current_thread().drain();
}

FlushContinuationsScope::~FlushContinuationsScope() {
    ContinuationQueue::get_for_current_thread().exchange_draining(was_draining_);
}

}  // namespace PTL::detail
