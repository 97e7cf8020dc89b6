#include "tasks/wait/GroupWait.hh"

#include "os/AsymmetricFence.hh"
#include "support/WaitTable.hh"
#include "tasks/GroupColdState.hh"

#include <algorithm>

namespace PTL::detail {
namespace {

/// The calling thread's innermost wait from inside the awaited group, or null.
thread_local const GroupWait* current_barrier_wait = nullptr;

}  // namespace

GroupWait::GroupWait(GroupState& awaited_group)
    : WaitCondition(awaited_group), outer_barrier_wait_(current_barrier_wait) {
    const bool is_nested = outer_barrier_wait_ && outer_barrier_wait_->group == group;
    is_inside_group_ = is_nested || group->is_caller_inside();
    if (!is_inside_group_) return;

    GroupColdState& cold_state = group->get_or_create_cold_state();
    {
        const LockGuard lock(cold_state.mutex);
        wait_round_ = cold_state.wait_round;
        // Many tasks that wait for their group can be nested on one stack. Skipping the frames that
        // the outer wait has added in this round keeps the total cost linear.
        const bool is_same_round = is_nested && outer_barrier_wait_->wait_round_ == wait_round_;
        const TaskFrame* const stop_frame = is_same_round ? outer_barrier_wait_->frame_ : nullptr;
        for_each_ancestor(frame_, stop_frame, [&](const TaskFrame& frame) {
            cold_state.mutex.assert_held();
            if (&frame.get_scope() == group) cold_state.waiting_tasks.insert(&frame);
        });
        cold_state.waiting_task_count.store(cold_state.waiting_tasks.size());
    }
    current_barrier_wait = this;
    notify_waiters(&get_scope());  // The thresholds of the other waits in this round have dropped.
}

GroupWait::~GroupWait() {
    current_barrier_wait = outer_barrier_wait_;
}

bool GroupWait::is_satisfied() noexcept {
    if (!is_inside_group_) return group->get_pending_count() == 0;

    GroupColdState& cold_state = group->get_or_create_cold_state();
    {
        const LockGuard lock(cold_state.mutex);
        if (cold_state.wait_round != wait_round_) return true;
        if (group->get_pending_count() > static_cast<std::int64_t>(get_waiting_task_count()))
            return false;
        cold_state.waiting_tasks.clear();
        cold_state.waiting_task_count.store(0);
        ++cold_state.wait_round;
    }
    notify_waiters(&get_scope());
    return true;
}

std::uint64_t GroupWait::prepare_sleep_threshold() noexcept {
    // An owning worker counts the tasks that it runs itself with plain stores, and notifies nobody.
    // The heavy fence pairs with the signal fence in `GroupState::run_local_tasks`: either this
    // thread sees the owner's count, or the owner sees `remote_waiter_flag`.
    const bool is_owned_by_other_worker =
        group->is_owned_by_worker() && !group->is_owned_by_caller();
    if (is_owned_by_other_worker && !group->has_flag(GroupState::fenced_flag)) {
        group->set_flag(GroupState::remote_waiter_flag);
        os::heavy_fence();
        group->set_flag(GroupState::fenced_flag);
    }
    const std::uint64_t submitted_count = group->get_submitted_count();
    return submitted_count - std::min(submitted_count, get_waiting_task_count());
}

std::string GroupWait::format_description() const {
    const std::string name = group->get_name();
    return name.empty() ? "an unnamed TaskGroup" : "TaskGroup \"" + name + '"';
}

std::uint64_t GroupWait::get_waiting_task_count() const noexcept {
    return is_inside_group_ ? group->cold_state_.load()->waiting_task_count.load() : 0;
}

}  // namespace PTL::detail
