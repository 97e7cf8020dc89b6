#include "tasks/wait/HelpingWait.hh"

#include "support/WaitTable.hh"
#include "tasks/Tuning.hh"
#include "tasks/wait/DeadlockDetector.hh"
#include "tasks/wait/PassiveWait.hh"

#include <algorithm>

namespace PTL::detail {
namespace {

/// Returns a predicate that selects the queue entries in `dependencies`.
auto make_task_filter(const DependencySet& dependencies) noexcept {
    return [&dependencies](const TaskEntry& task) { return dependencies.contains_task(task); };
}

}  // namespace

bool HelpingWait::find_next_task(TaskEntry& task) noexcept {
    while (!has_deadline_passed(deadline_) && !condition_.is_deadlocked()) {
        if (should_leave_tasks_to_idle_workers()) {
            // The idle workers may become busy, so the decision is repeated periodically.
            flush_completion_count(worker_);
            const os::TimePoint recheck_time = os::Clock::now() + tuning::max_sleep_backoff;
            if (wait_without_helping(condition_, std::min(deadline_, recheck_time))) break;
            continue;
        }
        if (worker_.try_pop_if(task, make_task_filter(dependencies_))) return true;
        flush_completion_count(worker_);
        if (condition_.is_satisfied()) break;
        if (try_find_remote_task(task)) return true;
        if (worker_.get_metrics().spin_and_record(spin_wait_)) {
            if (spin_wait_.is_forced_publish_due()) scheduler_.force_publish_all();
        } else if (find_task_or_sleep(task)) {
            return true;
        }
    }
    return false;
}

bool HelpingWait::should_leave_tasks_to_idle_workers() const noexcept {
    // A task could overrun the deadline. In a pool that borrows its threads, however, an idle
    // worker may have no thread to run on.
    return deadline_ != os::no_deadline && scheduler_.get_idle_workers().get_idle_count() != 0 &&
           !scheduler_.has_temporary_worker_provider();
}

bool HelpingWait::try_find_remote_task(TaskEntry& task) noexcept {
    using enum DependencySet::SearchMode;
    const auto is_dependency = make_task_filter(dependencies_);
    if (worker_.get_mailbox().try_pop(task, Mailbox::during_wait_only)) return true;
    if (dependencies_.find_future_task(scheduler_, task, skip_running)) return true;
    if (scheduler_.get_replicated_slots().visit_until(
            [&](ReplicatedTaskSlot& slot) { return slot.try_claim_if(is_dependency, task); }))
        return true;
    OverflowQueue& overflow_queue = scheduler_.get_overflow_queue();
    if (condition_.group) {
        // The group's tasks may be below the part of the deque that `try_pop_if` scans.
        if (worker_.exceeds_scan_depth()) worker_.spill_all(overflow_queue);
        if (overflow_queue.try_pop_from_scope(*condition_.group, task)) return true;
    }
    return worker_.try_steal_from_any(task, is_dependency) ||
           overflow_queue.try_pop_if(is_dependency, task) ||
           dependencies_.find_future_task(scheduler_, task, recheck_running) ||
           (has_cross_pool_dependency_ && dependencies_.follow_cross_pool_waits(scheduler_, task) ==
                                              DependencySet::CrossPoolResult::found_task);
}

bool HelpingWait::find_task_or_sleep(TaskEntry& task) noexcept {
    if (!blocked_wait_ && deadline_ == os::no_deadline) {
        detect_wait_cycle(blocked_wait_.emplace(condition_));
        if (condition_.is_deadlocked()) return false;
    }
    const bool is_first_sleep = sleep_backoff_ == std::chrono::microseconds::zero();
    if (!is_first_sleep) {
        // The last notification yielded no task. Sleep without a registration for new work, so that
        // a stream of unrelated tasks does not wake this thread for each one.
        OneShotEvent event;
        sleep_until_notified(condition_, event,
                             std::min(deadline_, os::Clock::now() + sleep_backoff_));
        if (condition_.is_satisfied()) return false;
    }

    // After these calls, each task is either visible to the searches below or notifies `event`.
    OneShotEvent event;
    const WaitRegistration work_registration(event, &work_available_key);
    scheduler_.request_push_notifications();
    scheduler_.force_publish_all();
    if (try_find_remote_task(task)) return true;

    using enum DependencySet::CrossPoolResult;
    const auto cross_pool_result = dependencies_.follow_cross_pool_waits(scheduler_, task);
    if (cross_pool_result == found_task) return true;
    has_cross_pool_dependency_ = cross_pool_result == found_scope;
    if (has_cross_pool_dependency_ || dependencies_.has_multi_task_futures() ||
        (condition_.group && condition_.group->may_have_remote_tasks(scheduler_))) {
        // A dependency may be anywhere in the queues. Only the overflow queue is indexed by scope.
        scheduler_.spill_queues();
        if (try_find_remote_task(task)) return true;
    }

    // A temporary worker, or one in a start or exit hook, does not count towards starvation.
    if (blocked_wait_ && worker_.is_in_worker_loop()) {
        blocked_wait_->set_asleep(true);
        detect_pool_starvation(*blocked_wait_);
    }
    sleep_until_notified(condition_, event, deadline_);
    if (blocked_wait_) blocked_wait_->set_asleep(false);
    if (is_first_sleep) spin_wait_.reset();
    sleep_backoff_ =
        std::clamp(2 * sleep_backoff_, tuning::min_sleep_backoff, tuning::max_sleep_backoff);
    return false;
}

void HelpingWait::update_steal_throttle() noexcept {
    if (scheduler_.get_idle_workers().has_long_tasks()) return;
    const os::TimePoint now = os::Clock::now();
    if (now - start_time_ < tuning::min_parallel_wait_duration)
        worker_.throttle_steal_requests(now);
}

bool HelpingWait::try_remove_stale_entries() noexcept {
    bool has_removed = false;
    for (TaskEntry task; worker_.try_pop_if(task, FutureState::is_stale_entry, 1);) {
        task.invoke(task, true);
        has_removed = true;
    }
    return has_removed;
}

}  // namespace PTL::detail
