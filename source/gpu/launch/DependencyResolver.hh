#pragma once

#include "PTL/detail/os/Mutex.hh"
#include "PTL/detail/support/SpinLock.hh"
#include "PTL/detail/tasks/FutureState.hh"
#include "gpu/launch/CompletionEvent.hh"

#include <memory>

namespace PTL::detail {

class Submission;

using SubmissionPtr = std::shared_ptr<Submission>;
using SubmissionVector = RetryingVector<SubmissionPtr>;

/// The `after` arguments of a work item, divided by who waits for them.
struct SubmissionDependencies {
    SubmissionDependencies() = default;
    /// If `can_wait_on_device` is false, all of `dependencies` are host dependencies. Otherwise,
    /// the futures that complete with an event are replaced by their submissions.
    SubmissionDependencies(const FutureStateVector& dependencies, bool can_wait_on_device);

    bool operator==(const SubmissionDependencies& other) const noexcept;

    /// Host dependencies, which must be complete before the launch. They are in the caller's order,
    /// which decides whose failure is reported.
    FutureStateVector futures;
    /// Device dependencies, which must only have been launched, because the stream waits for their
    /// events. They are sorted by address, without duplicates.
    SubmissionVector submissions;
};

/// Throws the cause for a dependent item if `dependency`, which must be complete, has failed, and
/// marks its exception as observed.
void throw_if_dependency_failed(FutureState& dependency);

/// The dependency tracking of one `Submission`: what its launch waits for, and what the launches of
/// its dependents wait for. It uses three futures:
///
/// - The *launch trigger* starts the submission once its dependencies allow the launch. There is
///   none if the submitting thread starts the submission itself.
/// - The *launch signal* completes when the submission has been launched, or has failed without a
///   launch. The launch triggers of its dependents depend on it.
/// - The *blocker* is a future after whose completion the launch is guaranteed to happen, without
///   any further action of the application.
///
/// The thread that is dispatching or launching the submission calls the public functions, unless a
/// comment says otherwise. The resolvers of dependent submissions call the private ones from any
/// thread. `lock_` protects the three futures and `is_launched_`. No thread holds the locks of two
/// resolvers.
class DependencyResolver {
public:
    /// `requires_pool` says that the submission must be started by a task, whatever it depends on.
    DependencyResolver(SubmissionDependencies dependencies, bool requires_pool);

    /// Returns the dependencies. They are empty after `mark_launched`.
    const SubmissionDependencies& get_dependencies() const noexcept { return dependencies_; }

    /// Returns whether, at construction, the launch depended on no task and no promise, either
    /// directly or through other submissions. Any thread may call it.
    bool has_no_host_dependency() const noexcept { return has_no_host_dependency_; }

    /// Retains `futures`, the `after` arguments of a new item. If one of them fails, the error of
    /// that item reports it, so the failure handler must not.
    void retain_dependency_futures(const FutureStateVector& futures) {
        if (dependencies_.submissions.empty()) return;
        dependency_futures_.insert(dependency_futures_.end(), futures.begin(), futures.end());
    }

    /// Launches the device dependencies, or waits until other threads have launched them. It
    /// requires `has_no_host_dependency()`, which makes the wait short.
    void flush_dependencies();

    /// Returns the futures that must complete before the launch: the incomplete host dependencies,
    /// and the launch signals of the device dependencies that have not been launched.
    FutureStateVector list_launch_dependencies() const;

    /// Sets the launch trigger, and makes `first_item` depend on it. `is_pool_task` says that
    /// `trigger` needs a worker. No other thread may have access to the submission yet.
    void set_launch_trigger(const FutureStatePtr& trigger, bool is_pool_task,
                            FutureState& first_item) PTL_NO_THREAD_SAFETY_ANALYSIS;

    /// Makes `item` depend on the launch trigger, so that a worker that waits for `item` finds the
    /// tasks that the launch depends on. The thread that added `item` calls it.
    void link_item_to_launch(FutureState& item) noexcept;

    /// Returns the events of the device dependencies that are still in flight, without duplicates.
    CompletionEventVector list_dependency_events() const;

    /// Throws the cause for this submission if one of its dependencies has failed.
    void throw_if_any_dependency_failed() const;

    /// Completes the launch signal, and releases all references to the dependencies.
    void mark_launched() noexcept;

    /// Returns whether the submission has been launched, or each dependency is complete or is being
    /// completed. Any thread may call it.
    bool has_no_pending_dependency() noexcept;

private:
    /// Returns the launch signal, or null after `mark_launched`.
    FutureStatePtr find_launch_signal();

    /// Returns whether the launch will happen without any action of the application.
    bool is_launch_unblocked() noexcept;

    /// Returns the incomplete future that the launch depends on, directly or through the blockers
    /// of its dependencies, if there is exactly one. Otherwise returns null.
    FutureStatePtr find_sole_host_dependency() const;

    const bool has_no_host_dependency_;
    SpinLock lock_;
    bool is_launched_ PTL_GUARDED_BY(lock_) = false;
    /// `mark_launched` clears this under `lock_`. The functions that are called before it need no
    /// lock to read it.
    SubmissionDependencies dependencies_;
    FutureStateVector dependency_futures_;  ///< See `retain_dependency_futures`.
    FutureStatePtr launch_trigger_ PTL_GUARDED_BY(lock_);
    FutureStatePtr blocker_ PTL_GUARDED_BY(lock_);
    FutureStatePtr launch_signal_ PTL_GUARDED_BY(lock_);  ///< Created for the first dependent.
};

}  // namespace PTL::detail
