#include "gpu/launch/DependencyResolver.hh"

#include "PTL/detail/gpu/GpuWorkItem.hh"
#include "PTL/detail/os/Assert.hh"
#include "gpu/launch/ManualFutureState.hh"
#include "gpu/launch/Submission.hh"
#include "gpu/launch/WorkItemError.hh"

#include <algorithm>
#include <exception>
#include <tuple>
#include <utility>

namespace PTL::detail {
namespace {

constexpr auto get_address = [](const auto& pointer) { return pointer.get(); };

/// Sorts a vector of smart pointers by address, and removes the duplicates.
template <class Vector>
void remove_duplicates(Vector& pointers) {
    std::ranges::sort(pointers, {}, get_address);
    pointers.erase(std::ranges::unique(pointers, {}, get_address).begin(), pointers.end());
}

bool is_future_ready(const FutureStatePtr& future) noexcept {
    return future->is_ready();
}

}  // namespace

SubmissionDependencies::SubmissionDependencies(const FutureStateVector& dependencies,
                                               bool can_wait_on_device) {
    for (const FutureStatePtr& dependency : dependencies) {
        const GpuWorkItem* const item =
            can_wait_on_device ? find_gpu_work_item(*dependency) : nullptr;
        if (item && item->is_completed_by_device()) {
            submissions.push_back(item->submission);
        } else {
            futures.push_back(dependency);
        }
    }
    remove_duplicates(submissions);
}

bool SubmissionDependencies::operator==(const SubmissionDependencies& other) const noexcept {
    return submissions == other.submissions &&
           std::ranges::equal(futures, other.futures, {}, get_address, get_address);
}

void throw_if_dependency_failed(FutureState& dependency) {
    PTL_ASSERT(dependency.is_ready());
    if (const GpuWorkItem* const item = find_gpu_work_item(dependency)) {
        if (!item->submission->has_failed()) return;
        dependency.mark_exception_observed();
        throw_dependency_failure(item->submission->get_failure());
    }
    if (const std::exception_ptr exception = dependency.take_exception())
        throw_dependency_failure(FailureDescription::from_exception(exception));
}

DependencyResolver::DependencyResolver(SubmissionDependencies dependencies, bool requires_pool)
    : has_no_host_dependency_(
          !requires_pool && std::ranges::all_of(dependencies.futures, is_future_ready) &&
          std::ranges::all_of(dependencies.submissions,
                              [](const SubmissionPtr& dependency) {
                                  return dependency->get_resolver().is_launch_unblocked();
                              })),
      dependencies_(std::move(dependencies)) {}

void DependencyResolver::flush_dependencies() {
    PTL_ASSERT(has_no_host_dependency_);
    for (const SubmissionPtr& dependency : dependencies_.submissions) {
        while (const FutureStatePtr signal = dependency->get_resolver().find_launch_signal()) {
            if (!dependency->flush_launch()) signal->wait();
        }
    }
}

FutureStateVector DependencyResolver::list_launch_dependencies() const {
    FutureStateVector futures;
    for (const FutureStatePtr& dependency : dependencies_.futures) {
        if (!dependency->is_ready()) futures.push_back(dependency);
    }
    for (const SubmissionPtr& dependency : dependencies_.submissions) {
        if (FutureStatePtr signal = dependency->get_resolver().find_launch_signal())
            futures.push_back(std::move(signal));
    }
    return futures;
}

void DependencyResolver::set_launch_trigger(const FutureStatePtr& trigger, bool is_pool_task,
                                            FutureState& first_item) {
    PTL_ASSERT(!launch_trigger_ && !is_launched_);
    launch_trigger_ = trigger;
    if (has_no_host_dependency_) return;
    link_item_to_launch(first_item);
    // The trigger is always a valid blocker, but a sole host dependency completes earlier. All
    // links of a chain behind one promise then share that blocker. As soon as the promise is set,
    // new links have no host dependency, so the in-flight limit applies to them.
    if (!is_pool_task) blocker_ = find_sole_host_dependency();
    if (!blocker_) blocker_ = trigger;
}

void DependencyResolver::link_item_to_launch(FutureState& item) noexcept {
    if (has_no_host_dependency_) return;
    UniqueLock lock(lock_);
    FutureStatePtr trigger = launch_trigger_;
    lock.unlock();
    if (!trigger) return;
    item.propagate_scheduling_info(*trigger);
    item.add_dependencies(std::move(trigger));
}

CompletionEventVector DependencyResolver::list_dependency_events() const {
    CompletionEventVector events;
    for (const SubmissionPtr& dependency : dependencies_.submissions) {
        if (CompletionEventPtr event = dependency->find_completion_event())
            events.push_back(std::move(event));
    }
    remove_duplicates(events);
    return events;
}

void DependencyResolver::throw_if_any_dependency_failed() const {
    for (const FutureStatePtr& dependency : dependencies_.futures)
        throw_if_dependency_failed(*dependency);
    for (const SubmissionPtr& dependency : dependencies_.submissions) {
        if (!dependency->has_failed()) continue;
        for (const FutureStatePtr& future : dependency_futures_) {
            const GpuWorkItem* const item = find_gpu_work_item(*future);
            if (item && item->submission == dependency) future->mark_exception_observed();
        }
        throw_dependency_failure(dependency->get_failure());
    }
}

void DependencyResolver::mark_launched() noexcept {
    UniqueLock lock(lock_);
    PTL_ASSERT(!is_launched_);
    is_launched_ = true;
    const FutureStatePtr signal = std::move(launch_signal_);
    // Releasing these may run the application's destructors, so it happens after the unlock.
    const std::tuple references(std::move(dependencies_), std::move(dependency_futures_),
                                std::move(launch_trigger_), std::move(blocker_));
    lock.unlock();
    if (signal) signal->complete();
}

bool DependencyResolver::has_no_pending_dependency() noexcept {
    const auto is_completing = [](const SubmissionPtr& dependency) {
        return dependency->is_completion_claimed();
    };
    const auto is_ready_or_completing = [&](const FutureStatePtr& dependency) {
        if (dependency->is_ready()) return true;
        const GpuWorkItem* const item = find_gpu_work_item(*dependency);
        return item && is_completing(item->submission);
    };
    const LockGuard lock(lock_);
    return std::ranges::all_of(dependencies_.submissions, is_completing) &&
           std::ranges::all_of(dependencies_.futures, is_ready_or_completing);
}

FutureStatePtr DependencyResolver::find_launch_signal() {
    const LockGuard lock(lock_);
    if (is_launched_) return {};
    if (!launch_signal_) {
        launch_signal_ = make_state<ManualFutureState>();
        if (!has_no_host_dependency_ && launch_trigger_) {
            launch_signal_->propagate_scheduling_info(*launch_trigger_);
            launch_signal_->add_dependencies(launch_trigger_);
        }
    }
    return launch_signal_;
}

bool DependencyResolver::is_launch_unblocked() noexcept {
    if (has_no_host_dependency_) return true;
    const LockGuard lock(lock_);
    return !blocker_ || blocker_->is_ready();
}

FutureStatePtr DependencyResolver::find_sole_host_dependency() const {
    FutureStateVector blockers = dependencies_.futures;
    for (const SubmissionPtr& dependency : dependencies_.submissions) {
        DependencyResolver& resolver = dependency->get_resolver();
        const LockGuard lock(resolver.lock_);
        if (resolver.blocker_) blockers.push_back(resolver.blocker_);
    }
    std::erase_if(blockers, is_future_ready);
    remove_duplicates(blockers);
    return blockers.size() == 1 ? blockers.front() : FutureStatePtr();
}

}  // namespace PTL::detail
