#include "tasks/wait/WaitForClosure.hh"

#include "scheduler/Scheduler.hh"
#include "tasks/MultiTaskFuture.hh"
#include "tasks/Tuning.hh"

#include <algorithm>
#include <iterator>
#include <utility>

namespace PTL::detail {

WaitForClosure::WaitForClosure(const BlockedWait& wait, BlockedWaitList all_waits)
    : remaining_waits_(std::move(all_waits)) {
    std::erase(remaining_waits_, &wait);
    try_add_condition(wait.condition);
}

const BlockedWait* WaitForClosure::expand_next_wait() {
    for (;;) {
        const auto entry = std::ranges::find_if(
            remaining_waits_, [&](const BlockedWait* wait) { return contains_wait(*wait); });
        if (entry == remaining_waits_.end()) return nullptr;
        const BlockedWait* const wait = *entry;
        remaining_waits_.erase(entry);
        if (try_add_condition(wait->condition)) return wait;
    }
}

bool WaitForClosure::contains_wait(const BlockedWait& wait) const noexcept {
    return contains_frame(wait.frame) ||
           std::ranges::any_of(conditions_, [&](const WaitCondition* condition) {
               return condition->depends_on_worker(wait.worker);
           });
}

bool WaitForClosure::contains_scope(const TaskScope& scope) const noexcept {
    return scopes_.contains(&scope) || contains_frame(scope.find_enclosing_frame());
}

bool WaitForClosure::is_confined_to(const SchedulerSet& schedulers) const noexcept {
    return std::ranges::all_of(scopes_, [&](const TaskScope* scope) {
        return std::ranges::any_of(schedulers, [scope](const Scheduler* scheduler) {
            return scope->is_group()
                       ? static_cast<const GroupState*>(scope)->belongs_to(*scheduler)
                       : static_cast<const FutureState*>(scope)->belongs_to(*scheduler);
        });
    });
}

RetryingVector<const TaskScope*> WaitForClosure::list_scopes_queued_on(Scheduler& scheduler) const {
    const auto has_queued_task = [&](const TaskScope* scope) {
        return scheduler.get_overflow_queue().has_tasks_in_scope(*scope) ||
               (!scope->is_group() &&
                static_cast<const FutureState*>(scope)->is_runnable_on(scheduler));
    };
    RetryingVector<const TaskScope*> queued_scopes;
    std::ranges::copy_if(scopes_, std::back_inserter(queued_scopes), has_queued_task);
    return queued_scopes;
}

bool WaitForClosure::try_add_condition(const WaitCondition& condition) {
    constexpr std::size_t max_count = tuning::max_deadlock_search_size;
    if (condition.excludes_waiting_tasks()) {
        is_complete_ = false;
        return false;
    }
    conditions_.push_back(&condition);
    if (condition.group && !scopes_.insert(condition.group).second) return true;

    std::size_t next_index = futures_.size();
    const FutureStateVector dependencies = condition.list_direct_dependencies(max_count);
    futures_.insert(futures_.end(), dependencies.begin(), dependencies.end());
    for (; next_index < futures_.size() && scopes_.size() < max_count; ++next_index) {
        FutureState& future = *futures_[next_index];
        if (future.is_ready() || !scopes_.insert(&future).second) continue;
        future.list_unready_inputs(futures_);
        if (MultiTaskFuture* const run = future.as_multi_task_future())
            run->get_dynamic_dependencies().list_dependencies_after(0, futures_, max_count);
    }
    is_complete_ = is_complete_ && futures_.size() < max_count;
    return true;
}

bool WaitForClosure::contains_frame(const TaskFrame* frame) const noexcept {
    bool is_found = false;
    for_each_ancestor(frame, nullptr, [&](const TaskFrame& ancestor) {
        is_found = is_found || scopes_.contains(&ancestor.get_scope());
    });
    return is_found;
}

}  // namespace PTL::detail
