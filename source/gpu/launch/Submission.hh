#pragma once

#include "PTL/detail/gpu/GpuWorkItem.hh"
#include "PTL/detail/os/Assert.hh"
#include "PTL/detail/os/Mutex.hh"
#include "PTL/detail/support/ClaimOnce.hh"
#include "gpu/launch/CompletionEvent.hh"
#include "gpu/launch/DependencyResolver.hh"
#include "gpu/launch/SubmissionRegistry.hh"
#include "gpu/launch/WorkItemError.hh"

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <exception>
#include <memory>
#include <string>
#include <string_view>
#include <thread>
#include <utility>

namespace PTL::detail {

class Launcher;

/// A group of work items that are launched together, and that complete or fail together. It is the
/// unit of dependency tracking and completion, so its items share the cost of both. A subclass
/// implements the launch. docs/architecture/gpu.md has the state diagram.
///
/// One thread at a time advances the state: the submitting thread calls `dispatch`, the thread that
/// `LaunchPolicy` selects calls `start_launch`, and the launching thread calls
/// `set_completion_event`. Then several threads may race to call `complete_items`, and one wins.
/// The launching thread calls `mark_launched` last, which may be after the completion.
///
/// `lock_` protects the event and the failure, which dependent submissions read from any thread.
class Submission : public std::enable_shared_from_this<Submission> {
public:
    /// Selects the thread that calls `start_launch`.
    enum class LaunchPolicy : std::uint8_t {
        /// The submitting thread, or the thread that completes the last launch dependency.
        any_thread,
        /// The submitting thread, or a task on its pool if there is a launch dependency.
        caller_or_pool,
        /// Always a task on the submitting thread's pool.
        pool_only,
    };

    Submission(const Submission&) = delete;
    Submission& operator=(const Submission&) = delete;

    Launcher& get_launcher() const noexcept { return launcher_; }
    DependencyResolver& get_resolver() noexcept { return resolver_; }
    const std::string& get_name() const noexcept { return name_; }

    /// Returns the number of items, which is constant from the launch on.
    std::size_t get_item_count() const noexcept { return item_count_; }

    /// The reference is valid until the submission has been removed from the `SubmissionRegistry`.
    FutureState& get_first_item() const noexcept { return *first_item_; }

    /// Returns the id of the scheduler whose worker created the submission, or 0 if there is none.
    std::uint64_t get_submitter_id() const noexcept { return submitter_id_; }

    /// Registers the submission, and arranges the call of `start_launch`. Call it once, after the
    /// first item has been added. From then on, every item is guaranteed to complete.
    void dispatch() noexcept;

    /// Launches the submission now if it is waiting only to be coalesced with others. Returns
    /// whether any work was launched. Any thread may call it.
    virtual bool flush_launch() noexcept { return false; }

    /// Returns the events that the stream must wait for, and records a failure if a dependency has
    /// failed. The caller must enqueue the waits even then, so that the items complete only after
    /// all their dependencies.
    CompletionEventVector collect_dependency_events();

    /// Sets the event with which the submission completes. Its results start at `result_offset`
    /// bytes into `event->results`. Returns the offset of the first byte after them.
    std::size_t set_completion_event(const CompletionEventPtr& event,
                                     std::size_t result_offset) noexcept;

    /// Returns the completion event if the submission is in flight, and otherwise null.
    CompletionEventPtr find_completion_event() noexcept {
        const LockGuard lock(lock_);
        return event_;
    }

    /// Allows the launch of the dependent submissions.
    void mark_launched() noexcept { resolver_.mark_launched(); }

    /// Makes all items fail with `cause` when they complete. Only the first call has an effect.
    void record_failure(const std::exception_ptr& cause) noexcept;
    bool has_failed() noexcept;

    /// Requires that `has_failed` has returned true. The failure is then immutable.
    const FailureDescription& get_failure() const noexcept PTL_NO_THREAD_SAFETY_ANALYSIS {
        PTL_ASSERT(!failure_.message.empty());
        return failure_;
    }

    /// Completes all items with an error, for a submission that has no completion event.
    void fail_without_launch(const std::exception_ptr& cause) noexcept;

    /// Stores the results, completes the future of each item and returns true. Returns false if
    /// another call has already claimed the completion.
    bool complete_items() noexcept;
    bool is_completion_claimed() const noexcept { return completion_claim_.is_claimed(); }

    /// Prefetches the memory that `complete_items` accesses first.
    void prefetch_for_completion() const noexcept;

    /// Blocks until `item`, which must belong to this submission, is complete, and returns true.
    /// Returns false where blocking could deadlock: a dependency is incomplete, the calling thread
    /// is inside this submission's callable, or that callable is still running after
    /// `gpu_tuning::max_callable_duration`. Call it in submission order, so that the dependencies
    /// have been waited for.
    bool wait_if_unblocked(FutureState& item);

protected:
    /// `result_bytes` is the size of each item's result in `CompletionEvent::results`, or 0.
    Submission(Launcher& launcher, std::string_view name, std::size_t result_bytes,
               LaunchPolicy launch_policy, SubmissionDependencies dependencies);
    ~Submission() = default;

    /// Called once, when the dependencies allow the launch. It must lead, now or later, either to
    /// `set_completion_event` and `mark_launched`, or to `fail_without_launch`.
    virtual void start_launch() noexcept = 0;

    /// Called just before the items are completed.
    virtual void on_complete() noexcept {}

    LaunchPolicy get_launch_policy() const noexcept { return launch_policy_; }

    void reserve_items(std::size_t item_count) { items_.reserve(item_count); }

    /// Adds `item`, whose `after` arguments are `dependencies`. They must resolve to the
    /// dependencies of this submission, and the subclass must prevent a concurrent launch. If this
    /// throws, the item has not been added.
    void add_item(FutureState& item, const FutureStateVector& dependencies);

    /// The `InFlightLimiter` permits that `complete_items` releases.
    std::size_t permit_count_ = 0;
    /// The thread that is running the application's callable, if that is expected to return
    /// quickly.
    std::atomic<std::thread::id> callable_thread_{std::thread::id()};

private:
    class LaunchContinuation;

    enum class State : std::uint8_t {
        created,    ///< Only the submitting thread has access to it.
        waiting,    ///< It has been dispatched, and waits for its launch dependencies.
        launching,  ///< `start_launch` has been called.
        in_flight,  ///< Its event has been recorded, and it is in an `InFlightQueue`.
        aborted,    ///< It has failed without reaching a stream.
        completed,  ///< A thread has claimed the completion of its items.
    };

    static constexpr bool is_valid_transition(State from, State to) noexcept;
    void transition_to(State state) noexcept;
    void transition_to_launching() noexcept;
    FutureStatePtr make_launch_trigger();

    Launcher& launcher_;
    const std::string name_;
    const std::size_t result_bytes_;
    const LaunchPolicy launch_policy_;
    /// Needs no lock, because each handover of the submission to another thread synchronizes.
    State state_ = State::created;
    ClaimOnce completion_claim_;
    SpinLock lock_;

    FutureStateVector items_;  ///< Empty after the completion.
    std::size_t item_count_ = 0;
    FutureState* first_item_ = nullptr;
    SubmissionRegistry::Entry registry_entry_{.submission = this};
    const std::uint64_t submitter_id_;
    const std::byte* results_ = nullptr;  ///< The result of the first item.

    DependencyResolver resolver_;

    CompletionEventPtr event_ PTL_GUARDED_BY(lock_);
    std::exception_ptr exception_ PTL_GUARDED_BY(lock_);  ///< For the first item's future.
    FailureDescription failure_ PTL_GUARDED_BY(lock_);    ///< The message is empty on success.
};

/// Creates a `Derived` with the small-object allocator, since another thread usually destroys it.
template <class Derived, class... Args>
std::shared_ptr<Derived> make_submission(Args&&... args) {
    return std::allocate_shared<Derived>(SmallObjectStlAllocator<Derived>(),
                                         std::forward<Args>(args)...);
}

}  // namespace PTL::detail
