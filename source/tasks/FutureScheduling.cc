// The task of a future: when and where it is queued, and how a thread claims it.

#include "PTL/detail/scheduler/DefaultScheduler.hh"
#include "PTL/detail/tasks/FutureState.hh"
#include "scheduler/Worker.hh"
#include "tasks/ContinuationQueue.hh"
#include "tasks/WorkerLoop.hh"

namespace PTL::detail {

void FutureState::FutureTaskBody::operator()(TaskScopePtr scope, bool skip) const noexcept {
    auto* const state = static_cast<FutureState*>(scope.get());
    if (!skip && state->task_status_.try_claim(scheduler_id)) {
        if (thread_context.deque) thread_context.deque->record_executed_task();
        state->execute_inline();
    }
    state->release_reference();
}

void FutureState::schedule_task(Scheduler& scheduler) {
    // Add the queue entry's reference. A sole owner needs no read-modify-write, and the push
    // publishes its relaxed store.
    if (reference_count_.load() == 1) {
        reference_count_.store(2, std::memory_order_relaxed);
    } else {
        add_reference();
    }
    // A push to the caller's own deque cannot throw if the deque has a free slot.
    if (PTL_LIKELY(thread_context.scheduler == &scheduler &&
                   Worker::get_current()->get_free_slot_count() != 0)) {
        const FutureTaskBody body{scheduler.get_id()};
        task_status_.mark_runnable(body.scheduler_id);
        return Worker::get_current()->push_body(TaskScopePtr::for_future(*this), body);
    }
    FutureStatePtr entry_reference = FutureStatePtr::adopt(this);
    enqueue_task(scheduler);
    entry_reference.detach();
}

void FutureState::execute_with_bypass(const TaskEntry& task, Worker& worker) noexcept {
    PTL_ASSERT(!task.scope.is_group());
    if (task.scope.is_step()) return task.invoke(task, false);
    auto* const state = static_cast<FutureState*>(task.scope.get());
    if (!state->task_status_.try_claim(task.get_body<FutureTaskBody>().scheduler_id))
        return task.invoke(task, true);

    ContinuationQueue& queue = ContinuationQueue::get_for_current_thread();
    for (FutureStatePtr current = FutureStatePtr::adopt(state);;) {
        worker.record_executed_task();
        queue.defer_edges_of(*current);
        current->execute_inline();
        FutureStatePtr next = queue.drain(&worker.get_scheduler());
        if (!next) return;
        // Releasing the last reference runs the destructor of the application's value, which may
        // block. In that case `next` is queued first, so that another worker can take it.
        if (!worker.can_bypass_scheduler() || !current->release_reference_unless_last())
            return next.detach()->enqueue_continuation();
        current.detach();
        current = std::move(next);
        if (current->unregister_continuation())
            worker.get_scheduler().remove_pending_continuation();
    }
}

bool FutureState::release_reference_unless_last() noexcept {
    std::uint32_t count = reference_count_.load();
    while (count != 1 && !reference_count_.compare_exchange_weak(count, count - 1)) continue;
    return count != 1;
}

bool FutureState::try_pop_own_task() noexcept {
    Worker* const worker = Worker::get_current();
    // While the thread defers continuations, only `wait_until` may run tasks: it flushes first.
    if (!worker || ContinuationQueue::get_for_current_thread().is_draining()) return false;
    const auto is_own_entry = [this](const TaskEntry& task) {
        return task.scope == TaskScopePtr::for_future(*this);
    };
    if (!worker->try_discard_newest(is_own_entry)) return false;

    bool is_claimed = false;
    // If the only references are the caller's and the entry's, no other thread can reach the state,
    // and the store can be relaxed. Acquire pairs with the decrement in `release_reference`.
    if (PTL_LIKELY(reference_count_.load(std::memory_order_acquire) == 2)) {
        is_claimed = task_status_.try_claim_exclusively();
        reference_count_.store(1, std::memory_order_relaxed);
    } else {
        is_claimed = task_status_.try_claim(worker->get_scheduler().get_id());
        release_reference();
    }
    if (is_claimed) worker->record_executed_task();
    flush_completion_count(*worker);
    return is_claimed;
}

void FutureState::schedule_task_after(Scheduler& scheduler, FutureStateVector inputs) {
    if (inputs.size() == 1) return schedule_task_after(scheduler, std::move(inputs.front()));
    scheduler.throw_if_from_parent_process();
    if (inputs.empty()) return schedule_task_after(scheduler, FutureStatePtr());
    register_continuation(scheduler);
    add_dependencies(std::move(inputs));
}

void FutureState::schedule_task_after(Scheduler& scheduler, FutureStatePtr input) {
    scheduler.throw_if_from_parent_process();
    if (!input || input->is_ready()) {
        if (input) propagate_input_exception(*input);
        propagates_input_exception_ = false;  // See `unregister_continuation`.
        add_reference();
        return enqueue_task_or_fail(&scheduler);
    }
    register_continuation(scheduler);
    add_dependencies(std::move(input));
}

void FutureState::schedule_task_after(FutureStatePtr input) {
    Scheduler::visit_by_id(input->task_status_.get_scheduler_id(), [&](Scheduler* scheduler) {
        // A scheduler whose `ThreadPool` has been destroyed is used only by its remaining workers.
        const bool is_usable =
            scheduler && (scheduler->get_pool() || scheduler == thread_context.scheduler);
        schedule_task_after(is_usable ? *scheduler : get_current_scheduler(), std::move(input));
    });
}

void FutureState::reschedule_task_after(FutureStatePtr input) {
    Scheduler::visit_by_id(task_status_.get_scheduler_id(), [&](Scheduler* scheduler) {
        schedule_task_after(scheduler ? *scheduler : get_current_scheduler(), std::move(input));
    });
}

void FutureState::register_continuation(Scheduler& scheduler) noexcept {
    PTL_ASSERT(!has_deferred_task_);
    task_status_.set_scheduler_id(scheduler.get_id());
    // Relaxed: `try_add_dependent` publishes the flag.
    is_pending_continuation_.store(true, std::memory_order_relaxed);
    has_deferred_task_ = true;
    scheduler.add_pending_continuation();
}

bool FutureState::unregister_continuation() noexcept {
    // A future that the task returns is an input too, but its exception is read with its value.
    propagates_input_exception_ = false;
    // Relaxed: no input is pending, so `mark_promise_dependency` cannot reach this state.
    const bool was_pending = is_pending_continuation_.load(std::memory_order_relaxed);
    is_pending_continuation_.store(false, std::memory_order_relaxed);
    return was_pending;
}

bool FutureState::is_pending_continuation_of(const Scheduler& scheduler) const noexcept {
    return is_pending_continuation_.load() && belongs_to(scheduler);
}

bool FutureState::belongs_to(const Scheduler& scheduler) const noexcept {
    return task_status_.get_scheduler_id() == scheduler.get_id();
}

bool FutureState::is_runnable_on(const Scheduler& scheduler) const noexcept {
    return task_status_.is_runnable_on(scheduler.get_id());
}

std::shared_ptr<Scheduler> FutureState::find_scheduler() const {
    return Scheduler::find_by_id(task_status_.get_scheduler_id());
}

TaskEntry FutureState::make_task_entry(const Scheduler& scheduler) noexcept {
    add_reference();
    TaskEntry task;
    task.assign(TaskScopePtr::for_future(*this), FutureTaskBody{scheduler.get_id()});
    return task;
}

bool FutureState::is_stale_entry(const TaskEntry& task) noexcept {
    if (!task.scope.is_future()) return false;
    const auto* const state = static_cast<const FutureState*>(task.scope.get());
    return !state->task_status_.is_runnable_on(task.get_body<FutureTaskBody>().scheduler_id);
}

void FutureState::enqueue_task(Scheduler& scheduler) {
    const TaskScopePtr scope = TaskScopePtr::for_future(*this);
    const FutureTaskBody body{scheduler.get_id()};
    // A waiting worker that misses this store is notified by the push.
    task_status_.mark_runnable(body.scheduler_id);
    try {
        if (thread_context.scheduler == &scheduler)
            return Worker::get_current()->push_body(scope, body);
        TaskEntry task;
        task.assign(scope, body);
        scheduler.submit_task(task);
    } catch (...) {
        if (task_status_.try_claim(body.scheduler_id)) throw;
        release_reference();  // A waiting worker has claimed the task, so it runs after all.
    }
}

void FutureState::enqueue_task_or_fail(Scheduler* scheduler) noexcept {
    try {
        if (scheduler) return retry_on_bad_alloc([&] { enqueue_task(*scheduler); });
        fork_generation_.throw_if_stale("Future");
        execute_inline();
    } catch (...) {
        complete(std::current_exception());
    }
    release_reference();
}

void FutureState::enqueue_continuation() noexcept {
    const bool was_pending = unregister_continuation();
    Scheduler::visit_by_id(task_status_.get_scheduler_id(), [&](Scheduler* scheduler) {
        // In this order, a draining pool sees either the pending continuation or the queued task.
        enqueue_task_or_fail(scheduler);
        if (scheduler && was_pending) scheduler->remove_pending_continuation();
    });
}

}  // namespace PTL::detail
