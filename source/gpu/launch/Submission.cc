#include "gpu/launch/Submission.hh"

#include "PTL/detail/scheduler/DefaultScheduler.hh"
#include "PTL/detail/tasks/ContinuationScopes.hh"
#include "PTL/detail/tasks/TaskState.hh"
#include "gpu/Tuning.hh"
#include "gpu/launch/InFlightLimiter.hh"
#include "gpu/launch/Launcher.hh"
#include "os/CpuHints.hh"
#include "profile/Profile.hh"
#include "scheduler/Scheduler.hh"

#include <chrono>
#include <cstddef>
#include <exception>
#include <utility>

namespace PTL::detail {
namespace {

/// `GpuWorkItem::complete_item` takes null for a failure, so an item without a result gets this.
constexpr std::byte empty_result{};

}  // namespace

/// The launch trigger for `LaunchPolicy::any_thread`. It starts the launch inline, on the thread
/// that completes the last launch dependency.
class Submission::LaunchContinuation final : public FutureState {
public:
    explicit LaunchContinuation(SubmissionPtr submission) noexcept
        : FutureState(CompletionSource::inputs), submission_(std::move(submission)) {}

private:
    void on_inputs_ready() noexcept override {
        std::exchange(submission_, nullptr)->transition_to_launching();
        complete();
    }

    SubmissionPtr submission_;
};

Submission::Submission(Launcher& launcher, std::string_view name, std::size_t result_bytes,
                       LaunchPolicy launch_policy, SubmissionDependencies dependencies)
    : launcher_(launcher),
      name_(name),
      result_bytes_(result_bytes),
      launch_policy_(launch_policy),
      submitter_id_(thread_context.scheduler ? thread_context.scheduler->get_id() : 0),
      resolver_(std::move(dependencies), launch_policy == LaunchPolicy::pool_only) {}

constexpr bool Submission::is_valid_transition(State from, State to) noexcept {
    switch (to) {
        case State::created:
            return false;
        case State::waiting:
            return from == State::created;
        case State::launching:
            return from == State::waiting;
        case State::in_flight:
            return from == State::launching;
        case State::aborted:
            return from == State::waiting || from == State::launching;
        case State::completed:
            return from == State::in_flight || from == State::aborted;
    }
    return false;
}

void Submission::transition_to(State state) noexcept {
    PTL_ASSERT(is_valid_transition(state_, state));
    state_ = state;
}

void Submission::transition_to_launching() noexcept {
    transition_to(State::launching);
    start_launch();
}

void Submission::add_item(FutureState& item, const FutureStateVector& dependencies) {
    resolver_.retain_dependency_futures(dependencies);
    items_.emplace_back(&item);
    if (item_count_++ == 0) first_item_ = &item;
    GpuWorkItem& work_item = *find_gpu_work_item(item);
    work_item.submission = shared_from_this();
    work_item.profile_range_id = start_async_range(name_.c_str(), &work_item);
}

void Submission::dispatch() noexcept {
    PTL_ASSERT(item_count_ == 1);
    transition_to(State::waiting);
    FutureStatePtr trigger;
    try {
        // Launching the dependencies now lets the caller launch this submission without a task.
        if (resolver_.has_no_host_dependency() && launch_policy_ == LaunchPolicy::caller_or_pool)
            resolver_.flush_dependencies();
        FutureStateVector launch_dependencies = resolver_.list_launch_dependencies();
        const bool is_pool_task = launch_policy_ != LaunchPolicy::any_thread;
        if (!launch_dependencies.empty() || launch_policy_ == LaunchPolicy::pool_only) {
            trigger = make_launch_trigger();
            for (const FutureStatePtr& dependency : launch_dependencies)
                trigger->propagate_scheduling_info(*dependency);
            resolver_.set_launch_trigger(trigger, is_pool_task, *first_item_);
        }
        launcher_.get_registry().register_submission(registry_entry_);

        if (!trigger) return transition_to_launching();
        if (!is_pool_task) return trigger->add_dependencies(std::move(launch_dependencies));
        return trigger->schedule_task_after(get_current_scheduler(),
                                            std::move(launch_dependencies));
    } catch (...) {
        fail_without_launch(std::current_exception());
    }
    if (trigger) trigger->complete();  // The first item may depend on it, and it will never run.
}

FutureStatePtr Submission::make_launch_trigger() {
    if (launch_policy_ == LaunchPolicy::any_thread)
        return make_state<LaunchContinuation>(shared_from_this());
    return make_task_state([self = shared_from_this()] { self->transition_to_launching(); });
}

CompletionEventVector Submission::collect_dependency_events() {
    PTL_ASSERT(state_ == State::launching);
    // The events are read first. A dependency that has no event any more has completed, so the
    // check below sees its failure.
    CompletionEventVector events = resolver_.list_dependency_events();
    try {
        resolver_.throw_if_any_dependency_failed();
    } catch (...) {
        record_failure(std::current_exception());
    }
    return events;
}

std::size_t Submission::set_completion_event(const CompletionEventPtr& event,
                                             std::size_t result_offset) noexcept {
    transition_to(State::in_flight);
    results_ = event->results ? event->results + result_offset : &empty_result;
    const LockGuard lock(lock_);
    event_ = event;
    return result_offset + (item_count_ * result_bytes_);
}

void Submission::record_failure(const std::exception_ptr& cause) noexcept {
    const LockGuard lock(lock_);
    if (!failure_.message.empty()) return;
    exception_ = make_work_item_error(name_, launcher_.get_device(), cause);
    failure_ = FailureDescription::from_exception(exception_);
}

bool Submission::has_failed() noexcept {
    const LockGuard lock(lock_);
    return !failure_.message.empty();
}

void Submission::fail_without_launch(const std::exception_ptr& cause) noexcept {
    transition_to(State::aborted);
    record_failure(cause);
    mark_launched();
    complete_items();
}

bool Submission::complete_items() noexcept {
    if (!completion_claim_.try_claim()) return false;
    transition_to(State::completed);
    FutureState::prefetch_for_completion(items_);
    UniqueLock lock(lock_);
    const CompletionEventPtr event = std::move(event_);  // It owns the memory of `results_`.
    std::exception_ptr exception = std::exchange(exception_, nullptr);
    lock.unlock();

    on_complete();
    InFlightLimiter::get_instance().release_permits(permit_count_);
    SubmissionRegistry::unregister_submission(registry_entry_);

    const DeferContinuationsScope defer_continuations;
    const bool has_exception = exception != nullptr;
    const std::byte* result = results_;
    for (const FutureStatePtr& item : std::exchange(items_, {})) {
        GpuWorkItem& work_item = *find_gpu_work_item(*item);
        end_async_range(name_.c_str(), &work_item, work_item.profile_range_id);
        work_item.complete_item(has_exception ? nullptr
                                              : std::exchange(result, result + result_bytes_));
        // Each item gets its own exception object, because different threads may consume them.
        if (has_exception && !exception)
            exception = create_exception_ptr<WorkItemError>(get_failure());
        item->complete(std::exchange(exception, nullptr));
    }
    return true;
}

void Submission::prefetch_for_completion() const noexcept {
    os::prefetch_for_write(this, sizeof *this);
}

bool Submission::wait_if_unblocked(FutureState& item) {
    PTL_ASSERT(find_gpu_work_item(item)->submission.get() == this);
    if (!resolver_.has_no_pending_dependency()) return false;
    if (callable_thread_.load() == std::this_thread::get_id()) return false;
    for (bool was_in_callable = false;;) {
        const bool is_in_callable = callable_thread_.load() != std::thread::id();
        if (std::exchange(was_in_callable, is_in_callable) && is_in_callable) return false;
        if (item.wait(std::chrono::steady_clock::now() + gpu_tuning::max_callable_duration))
            return true;
    }
}

void GpuWorkItem::poll_submission_inline() const noexcept {
    submission->get_launcher().poll_completion_inline(*submission);
}

}  // namespace PTL::detail
