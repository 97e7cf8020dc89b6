#include "scheduler/Worker.hh"

#include "PTL/detail/os/Assert.hh"
#include "os/Thread.hh"
#include "support/SpinWait.hh"
#include "support/WaitTable.hh"

namespace PTL::detail {
namespace {

/// 2^32 divided by the golden ratio. It is odd, so it maps each non-zero index to a non-zero seed.
constexpr std::uint32_t seed_multiplier = 0x9E3779B9U;

}  // namespace

void publish_local_tasks() noexcept {
    PTL_ASSERT(Worker::get_current(), "the caller must be a worker");
    Worker::get_current()->publish_tasks();
}

const TaskFrame* TaskScope::find_enclosing_frame() const noexcept {
    if (!creating_frame_) return nullptr;
    // A scope that is deeper on the stack than the frame is destroyed before the frame is popped,
    // and its destructor waits for it.
    const auto* creator = static_cast<const Worker*>(static_cast<const DequeOwnerEnd*>(owner_));
    return creator->is_deeper_on_stack(this, creating_frame_) ? creating_frame_ : nullptr;
}

Worker::Worker(Scheduler& scheduler, std::size_t index, bool has_heavy_fence,
               BatchStealCallback on_batch_steal)
    : SplitDeque(scheduler.get_idle_workers(), has_heavy_fence, on_batch_steal),
      scheduler_(scheduler),
      index_(index),
      random_state_(static_cast<std::uint32_t>(index + 1) * seed_multiplier) {}

void Worker::attach_thread() noexcept {
    thread_local const os::StackBounds stack = os::get_stack_bounds();
    stack_low_.store(stack.low);
    stack_high_.store(stack.high);
    asan_fake_stack_.store(stack.asan_fake_stack);
    thread_id_.store(std::this_thread::get_id());
    thread_context.deque = this;
    thread_context.scheduler = &scheduler_;
}

void Worker::spill_and_detach() noexcept {
    PTL_ASSERT(get_current() == this);
    PTL_ASSERT(!completion_buffer_.find_group(), "the completion buffer must have been flushed");
    const bool will_pool_run_tasks = spill_all(scheduler_.get_overflow_queue());
    shrink_if_empty();
    asan_fake_stack_.store(nullptr);
    thread_context.deque = nullptr;
    thread_context.scheduler = nullptr;
    if (!will_pool_run_tasks) scheduler_.run_all_on_caller();
}

Worker::FindTaskResult Worker::search_for_task(TaskEntry& task, bool can_spin) noexcept {
    IdleWorkers& idle_workers = scheduler_.get_idle_workers();
    bool has_parked = false;
    const auto stop_searching = [&](FindTaskResult result) {
        idle_workers.stop_searching();
        // If each worker unparked only one other, starting N workers would take N wakeups in
        // series.
        if (has_parked && result != FindTaskResult::exit && scheduler_.has_tasks())
            idle_workers.unpark_additional_workers([&] { return idle_workers.get_worker_count(); });
        return result;
    };

    for (SpinWait spin_wait;;) {
        metrics_.record_unpark();
        if (idle_workers.is_draining() && idle_workers.is_closed())
            return stop_searching(FindTaskResult::exit);
        if (has_affinity_task_or_stop_request()) return stop_searching(FindTaskResult::retry);
        if (const auto result = try_find_remote_task(task); result != FindTaskResult::retry)
            return stop_searching(result);
        if (can_spin && !idle_workers.is_draining() && metrics_.spin_and_record(spin_wait)) {
            if (spin_wait.is_forced_publish_due()) scheduler_.force_publish_all();
            continue;
        }

        // The spin time is over. Force a publish on each deque with a pending publish request,
        // search once more, and then park. The recheck in `park_worker` covers the other deques.
        scheduler_.force_publish_all();
        if (trim_central_cache()) continue;
        if (const auto result = try_find_remote_task(task); result != FindTaskResult::retry)
            return stop_searching(result);
        if (!park_worker()) return FindTaskResult::thread_released;
        can_spin = has_parked = true;
        spin_wait = {};
    }
}

bool Worker::park_worker() noexcept {
    PTL_ASSERT(!completion_buffer_.find_group(), "a parked worker would keep the group pending");
    IdleWorkers& idle_workers = scheduler_.get_idle_workers();
    metrics_.record_park();
    shrink_if_empty();
    if (const auto park_epoch = idle_workers.prepare_park(parker_)) {
        // This was the last searcher, so no other worker would notice a task that is queued now.
        // Read the pending continuations before the queues: one that is no longer pending has
        // already been enqueued.
        const bool can_close =
            idle_workers.is_draining() && !scheduler_.has_pending_continuations();
        scheduler_.request_push_notifications();
        if (scheduler_.has_tasks()) {
            idle_workers.unpark_worker(parker_);
        } else if (can_close) {
            idle_workers.close_if_all_parked(*park_epoch);
        }
    }
    // A sender that called `unpark_worker` before `prepare_park` did not find this worker parked.
    if (has_affinity_task_or_stop_request()) idle_workers.unpark_worker(parker_);
    return IdleWorkers::park(parker_);
}

// This function and the next are not inlined, so that their 4 KiB batches are off the stack while
// the task runs.
PTL_NOINLINE bool Worker::try_pop_shared(TaskEntry& task) noexcept {
    if (scheduler_.get_overflow_queue().try_pop_oldest(task)) return true;
    TaskBatch batch;
    if (!injection_consumer_.try_pop_batch(scheduler_.get_injection_queues(), batch,
                                           scheduler_.get_workers().size(), get_batch_capacity()))
        return false;
    take_first_and_push_rest(batch, task);
    return true;
}

PTL_NOINLINE bool Worker::try_pop_for_fairness(TaskEntry& task) noexcept {
    consecutive_local_task_count_ = 0;
    if (generate_random() % 2 == 0) return try_pop_shared(task);
    publish_tasks();
    TaskBatch batch;
    if (!try_steal(batch, accept_any_task, 1)) return false;
    task = batch.tasks[0];
    return true;
}

Worker::FindTaskResult Worker::try_find_remote_task(TaskEntry& task) noexcept {
    const auto try_claim = [&](ReplicatedTaskSlot& slot) { return slot.try_claim(task); };
    if (scheduler_.get_replicated_slots().visit_until(try_claim) || try_pop_shared(task))
        return FindTaskResult::task;
    return try_steal_from_any(task, accept_any_task) ? FindTaskResult::stolen_task
                                                     : FindTaskResult::retry;
}

bool Worker::can_bypass_scheduler() noexcept {
    if (is_publish_requested()) publish_tasks();
    return !has_affinity_task_or_stop_request() &&
           ++consecutive_local_task_count_ <= tuning::fairness_interval;
}

void Worker::record_stale_entry(OverflowQueue::StalePredicate is_stale) noexcept {
    if (--stale_entries_until_sweep_ != 0) return;
    publish_tasks();
    scheduler_.spill_queues();
    // The next sweep examines the surviving entries again. Delaying it by their number keeps the
    // amortized cost for each stale entry constant.
    const std::size_t live_count = scheduler_.get_overflow_queue().remove_stale_entries(is_stale);
    stale_entries_until_sweep_ = tuning::min_stale_entry_count + live_count;
}

void Worker::request_stop() noexcept {
    is_stop_requested_.store(true);
    scheduler_.get_idle_workers().unpark_worker(parker_);
}

bool Worker::post_affinity_task(const Mailbox::AffinityTask& affinity_task) {
    if (!mailbox_.try_push(affinity_task)) return false;
    scheduler_.get_idle_workers().unpark_worker(parker_);
    // A worker that sleeps inside a wait is not parked. It registers on its mailbox's address.
    if (affinity_task.runs_during_wait) notify_waiters(&mailbox_);
    return true;
}

bool Worker::is_deeper_on_stack(const void* inner, const void* outer) const noexcept {
    void* const fake_stack = asan_fake_stack_.load();
    const std::uintptr_t inner_position = os::get_stack_position(inner, fake_stack);
    const std::uintptr_t outer_position = os::get_stack_position(outer, fake_stack);
    // The stack grows towards lower addresses.
    return stack_low_.load() <= inner_position && inner_position < outer_position &&
           outer_position < stack_high_.load();
}

void Worker::take_first_and_push_rest(const TaskBatch& batch, TaskEntry& task) noexcept {
    PTL_ASSERT(batch.size != 0);
    task = batch.tasks[0];
    push_all_but_first(batch);
}

std::uint32_t Worker::generate_random() noexcept {
    random_state_ ^= random_state_ << 13;
    random_state_ ^= random_state_ >> 17;
    random_state_ ^= random_state_ << 5;
    return random_state_;
}

}  // namespace PTL::detail
