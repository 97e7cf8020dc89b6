#pragma once

#include "PTL/detail/tasks/ValueState.hh"
#include "scheduler/Worker.hh"
#include "support/FirstException.hh"
#include "tasks/DynamicDependencies.hh"
#include "tasks/Tuning.hh"

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <exception>
#include <memory>
#include <utility>

namespace PTL::detail {

/// A future that many tasks complete together: the base class of a graph run and of a pipeline.
///
/// Its tasks, called *steps*, spawn each other and are not counted, which saves an atomic update of
/// a shared counter for each. Instead the subclass declares how many *sinks* the steps will reach,
/// such as the nodes without a successor, and the future completes at the last. A step may
/// therefore access the future only while some sink cannot be reached without that step.
///
/// One thread calls `launch_run`. Steps run concurrently on the pool's workers, and may call the
/// protected functions. The class has no lock of its own.
class MultiTaskFuture : public ValueState<void> {
public:
    /// The context in which one thread runs consecutive steps of one future. It buffers the count
    /// of completed sinks, and samples step durations to decide when to share steps with thieves.
    class StepRunner {
    public:
        explicit StepRunner(MultiTaskFuture& future) noexcept;

        /// Runs the future's steps that are at the tail of the worker's deque, and then reports the
        /// completed sinks, which may complete and destroy the future.
        ~StepRunner();

        StepRunner(const StepRunner&) = delete;
        StepRunner& operator=(const StepRunner&) = delete;

        /// Queues a call of `execute_step` with `step`, a non-null pointer that is opaque here.
        void spawn_step(void* step) noexcept {
            PTL_ASSERT(step);
            if (PTL_UNLIKELY(!worker_)) return inline_steps_.push_back(step);
            worker_->push_body(TaskScopePtr::for_step(future_), StepBody{step});
            should_publish_ = worker_->get_step_estimator().has_long_steps();
        }

        /// Returns `fn()`, which calls the application's code, and times a sample of such calls. If
        /// steps are long, it first publishes the spawned ones, so that thieves can start them.
        template <class Fn>
        PTL_INLINE auto invoke_user_code(Fn fn) {
            if (PTL_UNLIKELY(!worker_)) return fn();
            if (PTL_UNLIKELY(should_publish_)) publish_steps();
            worker_->record_executed_task();
            if (PTL_LIKELY(!worker_->get_step_estimator().should_sample())) return fn();
            const ScopedStepTimer timer(*this);
            return fn();
        }

        /// Counts one sink as reached. The destructor reports the count.
        void complete_sink() noexcept { ++completed_sink_count_; }

    private:
        /// Passes the duration of its scope to the worker's `StepDurationEstimator`.
        class ScopedStepTimer {
        public:
            explicit ScopedStepTimer(StepRunner& runner) noexcept;
            ~ScopedStepTimer();

        private:
            StepRunner& runner_;
            os::TimePoint start_time_;
        };

        /// Returns the newest step that this thread has spawned, or null if it should stop.
        void* try_pop_local_step() noexcept;
        void publish_steps() noexcept;

        MultiTaskFuture& future_;
        Worker* const worker_;  ///< Null if the thread is not a worker of the future's pool.
        bool should_publish_ = false;
        /// Replaces the deque if `worker_` is null. A pool without workers runs each submitted task
        /// inline, so submitting the steps would nest them on the stack.
        RetryingVector<void*> inline_steps_;
        std::size_t completed_sink_count_ = 0;
        int step_budget_ = tuning::max_consecutive_step_count;
    };

    MultiTaskFuture* as_multi_task_future() noexcept final { return this; }

    /// Returns the continuations of the steps that are suspended on other futures.
    DynamicDependencies& get_dynamic_dependencies() noexcept { return dynamic_dependencies_; }

    /// Queues `spawn_initial_steps` once `previous_run` is ready, or immediately if it is null. The
    /// scheduler must not be from the parent process.
    void launch_run(FutureStatePtr previous_run = {}) noexcept;

protected:
    struct Options {
        /// The origin that the failure handler receives for each exception after the first.
        const char* origin;
        /// The duration of application code from which running steps in parallel is a gain.
        StepDurationEstimator::Duration min_parallel_duration;
        /// If true, a worker whose steps are shorter than that throttles steal requests.
        bool throttles_short_steps;
    };

    MultiTaskFuture(Scheduler& scheduler, Options options) noexcept;

    /// Calls `add_sinks`, and then spawns the steps that have no predecessor.
    virtual void spawn_initial_steps(StepRunner& runner) noexcept = 0;

    /// Runs the step that was passed to `spawn_step`.
    virtual void execute_step(StepRunner& runner, void* step) noexcept = 0;

    /// Called once, after the last sink and before the future becomes ready.
    virtual void finalize_run() noexcept {}

    /// Makes the future wait for `count` more calls of `complete_sink`.
    void add_sinks(std::size_t count) noexcept { pending_sink_count_ += count; }

    /// Calls `continuation(StepRunner&)` once all `inputs` are ready: immediately with `runner` if
    /// they are ready now, and otherwise in a new task on the pool.
    template <class Continuation>
    void resume_step_after(StepRunner& runner, FutureStateVector inputs,
                           Continuation continuation) noexcept {
        const auto is_input_ready = [](const FutureStatePtr& input) { return input->is_ready(); };
        if (std::ranges::all_of(inputs, is_input_ready)) return continuation(runner);
        suspend_step(std::move(inputs), std::move(continuation));
    }

    /// Calls `continuation(StepRunner&)` once `input` is ready. It allocates nothing if `input` is
    /// ready now.
    template <class Continuation>
    void resume_step_after(StepRunner& runner, FutureState& input,
                           Continuation continuation) noexcept {
        if (input.is_ready()) return continuation(runner);
        suspend_step({FutureStatePtr(&input)}, std::move(continuation));
    }

    /// Makes `exception` the future's result if it is the first, and otherwise passes it to the
    /// failure handler. Any other exception takes precedence over `Cancelled`.
    void record_exception(std::exception_ptr exception) noexcept;

    Scheduler& get_scheduler() const noexcept { return *scheduler_; }

private:
    /// The body of a queued step. The future is the entry's scope.
    struct StepBody {
        void* step;

        void operator()(TaskScopePtr scope, bool /*skip*/) const noexcept {
            static_cast<MultiTaskFuture*>(scope.get())->execute_queued_step(step);
        }
    };

    /// The task that resumes a suspended step.
    class StepContinuationBase : public FutureState {
    public:
        explicit StepContinuationBase(MultiTaskFuture& future) noexcept
            : FutureState(CompletionSource::pool), future_(future) {}

        std::uint64_t sequence_number = 0;  ///< Its key in the future's dynamic dependencies.

    private:
        virtual void resume_step(StepRunner& runner) noexcept = 0;
        void execute() noexcept final;
        FutureState* get_dependent_future() const noexcept final { return &future_; }

        MultiTaskFuture& future_;
    };

    template <class Continuation>
    class StepContinuation final : public StepContinuationBase {
    public:
        StepContinuation(MultiTaskFuture& future, Continuation continuation)
            : StepContinuationBase(future), continuation_(std::move(continuation)) {}

    private:
        void resume_step(StepRunner& runner) noexcept override { continuation_(runner); }

        Continuation continuation_;
    };

    /// Schedules a task that calls `continuation` once all `inputs` are ready.
    template <class Continuation>
    void suspend_step(FutureStateVector inputs, Continuation continuation) noexcept {
        const auto state = retry_on_bad_alloc([&] {
            return make_state<StepContinuation<Continuation>>(*this, std::move(continuation));
        });
        schedule_continuation(*state, std::move(inputs));
    }

    void schedule_continuation(StepContinuationBase& continuation,
                               FutureStateVector inputs) noexcept;
    void execute() noexcept final;
    void execute_queued_step(void* step) noexcept;
    void complete_run() noexcept;

    const std::shared_ptr<Scheduler> scheduler_;
    const Options options_;
    DynamicDependencies dynamic_dependencies_;
    FirstException first_exception_;
    /// Starts at 1 for `execute`, so that the future outlives `spawn_initial_steps`.
    alignas(cache_line_bytes) std::atomic<std::size_t> pending_sink_count_{1};
};

}  // namespace PTL::detail
