#include "tasks/MultiTaskFuture.hh"

#include "PTL/Cancelled.hh"

namespace PTL::detail {

MultiTaskFuture::StepRunner::StepRunner(MultiTaskFuture& future) noexcept
    : future_(future),
      worker_(thread_context.scheduler == &future.get_scheduler() ? Worker::get_current()
                                                                  : nullptr) {}

PTL_INLINE void* MultiTaskFuture::StepRunner::try_pop_local_step() noexcept {
    if (PTL_UNLIKELY(!worker_)) {
        if (inline_steps_.empty()) return nullptr;
        void* const step = inline_steps_.back();
        inline_steps_.pop_back();
        return step;
    }
    if (step_budget_-- == 0) return nullptr;
    const TaskEntry* const task = worker_->try_pop();
    if (task && task->scope == TaskScopePtr::for_step(future_))
        return task->get_body<StepBody>().step;
    if (!worker_->undo_pop()) worker_->publish_tasks();
    return nullptr;
}

MultiTaskFuture::StepRunner::~StepRunner() {
    // Other threads may already have completed and destroyed the future. Only a remaining step or
    // an unreported sink proves that it is alive.
    while (void* const step = try_pop_local_step()) future_.execute_step(*this, step);
    if (completed_sink_count_ == 0) return;
    const std::size_t previous_count = future_.pending_sink_count_.fetch_sub(completed_sink_count_);
    PTL_ASSERT(previous_count >= completed_sink_count_, "more sinks completed than were added");
    if (previous_count == completed_sink_count_) future_.complete_run();
}

void MultiTaskFuture::StepRunner::publish_steps() noexcept {
    should_publish_ = false;
    worker_->publish_tasks();
}

MultiTaskFuture::StepRunner::ScopedStepTimer::ScopedStepTimer(StepRunner& runner) noexcept
    : runner_(runner), start_time_(os::Clock::now()) {}

MultiTaskFuture::StepRunner::ScopedStepTimer::~ScopedStepTimer() {
    const os::TimePoint now = os::Clock::now();
    const Options& options = runner_.future_.options_;
    Worker& worker = *runner_.worker_;
    StepDurationEstimator& estimator = worker.get_step_estimator();
    estimator.record_step_duration(now - start_time_, options.min_parallel_duration);
    if (options.throttles_short_steps && !estimator.has_long_steps())
        worker.throttle_steal_requests(now);
}

MultiTaskFuture::MultiTaskFuture(Scheduler& scheduler, Options options) noexcept
    : ValueState(CompletionSource::pool),
      scheduler_(scheduler.shared_from_this()),
      options_(options) {}

void MultiTaskFuture::launch_run(FutureStatePtr previous_run) noexcept {
    PTL_ASSERT(!scheduler_->is_from_parent_process());
    schedule_task_after(*scheduler_, std::move(previous_run));
}

void MultiTaskFuture::execute() noexcept {
    add_reference();  // `complete_run` releases it. The steps hold no references.
    StepRunner runner(*this);
    spawn_initial_steps(runner);
    runner.complete_sink();
}

void MultiTaskFuture::execute_queued_step(void* step) noexcept {
    const TaskFrame frame(*this);
    StepRunner runner(*this);
    execute_step(runner, step);
}

void MultiTaskFuture::record_exception(std::exception_ptr exception) noexcept {
    first_exception_.record_or_report(std::move(exception), options_.origin,
                                      CancellationRule::prefer_errors);
}

void MultiTaskFuture::schedule_continuation(StepContinuationBase& continuation,
                                            FutureStateVector inputs) noexcept {
    continuation.sequence_number = dynamic_dependencies_.add_dependency(continuation);
    continuation.schedule_task_after(*scheduler_, std::move(inputs));
}

void MultiTaskFuture::StepContinuationBase::execute() noexcept {
    // From here on the work is a step of `future_`, so waiters need not track this state.
    future_.dynamic_dependencies_.remove_dependency(sequence_number);
    complete();
    const TaskFrame frame(future_);
    StepRunner runner(future_);
    resume_step(runner);
}

void MultiTaskFuture::complete_run() noexcept {
    finalize_run();
    store_result([] { return Unit{}; });
    std::exception_ptr exception = first_exception_.take();
    // The application requested the cancellation, so discarding the future reports nothing.
    if (exception && is_cancellation(exception)) mark_exception_observed();
    complete(std::move(exception));
    release_reference();
}

}  // namespace PTL::detail
