#pragma once

#include "PTL/detail/scheduler/ThreadContext.hh"
#include "scheduler/CompletionBuffer.hh"
#include "scheduler/Scheduler.hh"
#include "scheduler/StepDurationEstimator.hh"
#include "scheduler/Tuning.hh"
#include "scheduler/WorkerMetrics.hh"
#include "scheduler/queues/InjectionQueueConsumer.hh"
#include "scheduler/queues/Mailbox.hh"
#include "scheduler/queues/SplitDeque.hh"

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <span>
#include <thread>

namespace PTL::detail {

/// One worker of a pool: its deque and mailbox, and the logic that finds its next task by popping,
/// stealing and parking. tasks/WorkerLoop.hh has the loop that runs those tasks.
///
/// A worker is not a thread. It lives as long as its scheduler, so a thief never accesses a
/// destroyed deque, while threads attach and detach as the pool is resized. At most one thread is
/// attached at a time, and that thread is the owner of the deque. The sections below say which
/// functions other threads may call. The class adds no lock to those of its deque and mailbox.
class Worker : public SplitDeque {
public:
    /// The result of a search for a task.
    enum class FindTaskResult {
        task,             ///< The task came from the worker's own queues or from a shared one.
        stolen_task,      ///< The task came from the deque of `get_last_victim()`.
        retry,            ///< There is no task yet; call `find_task` again.
        exit,             ///< The worker must stop: it was asked to, or the pool is closed.
        thread_released,  ///< The worker has parked without its thread, which must not access it.
    };

    Worker(Scheduler& scheduler, std::size_t index, bool has_heavy_fence,
           BatchStealCallback on_batch_steal);

    /// Returns the worker that the calling thread is attached to, or null.
    static Worker* get_current() noexcept { return static_cast<Worker*>(thread_context.deque); }

    // Only the attached thread may call the functions in this section.

    /// Attaches the calling thread and points `thread_context` to this worker. A thread that was
    /// attached to another worker must restore `thread_context` itself afterwards.
    void attach_thread() noexcept;

    /// Moves the remaining tasks to the overflow queue and detaches the calling thread. If the pool
    /// is closed, runs those tasks instead. This is the last step of `drain_and_detach`.
    void spill_and_detach() noexcept;

    /// Finds the next task, in the order that docs/architecture/scheduler.md lists, and parks while
    /// there is none. Calls `before_idle()` before it spins or parks.
    template <class BeforeIdle>
    FindTaskResult find_task(TaskEntry& task, BeforeIdle before_idle) noexcept {
        if (PTL_UNLIKELY(has_affinity_task_or_stop_request())) {
            if (mailbox_.try_pop(task, Mailbox::all_tasks)) return FindTaskResult::task;
            if (is_stop_requested_.load()) return FindTaskResult::exit;
        }
        if (++consecutive_local_task_count_ > tuning::fairness_interval &&
            try_pop_for_fairness(task))
            return FindTaskResult::task;
        if (try_pop_if(task, accept_any_task)) return FindTaskResult::task;

        consecutive_local_task_count_ = 0;
        if (injection_consumer_.should_back_off(scheduler_.get_workers().size())) {
            before_idle();
            injection_consumer_.back_off();
        }
        if (try_pop_shared(task)) return FindTaskResult::task;

        before_idle();
        // Searchers in excess of the CPU count would only take CPU time from the others.
        const std::uint32_t searching_count = scheduler_.get_idle_workers().start_searching();
        return search_for_task(task, searching_count <= scheduler_.get_cpu_count());
    }

    /// Polls the shared queues and the other workers until it finds a task, and parks in between.
    /// If `can_spin` is false, it parks without spinning first. The worker must be counted as
    /// searching, and is counted as running afterwards unless the result is `thread_released`.
    FindTaskResult search_for_task(TaskEntry& task, bool can_spin) noexcept;

    /// Tries each other worker once, starting at a random one, to steal a public task that
    /// satisfies `predicate`. Stores it in `task`, and pushes any others that were stolen with it
    /// to this worker's deque. Not inlined, so that the 4 KiB batch leaves the stack on return.
    template <class Predicate>
    PTL_NOINLINE bool try_steal_from_any(TaskEntry& task, Predicate predicate) noexcept {
        const std::span workers = scheduler_.get_workers();
#ifdef PTL_ENABLE_ASSERTIONS
        if (always_force_publish.load()) {
            for (Worker* worker : workers) worker->request_publish();
            scheduler_.force_publish_all();
        }
#endif
        TaskBatch batch;
        std::size_t victim_index = generate_random() % workers.size();
        for (std::size_t remaining_count = workers.size(); remaining_count != 0;
             --remaining_count) {
            if (++victim_index == workers.size()) victim_index = 0;
            if (victim_index == index_) continue;
            Worker* const victim = workers[victim_index];
            if (!victim->try_steal(batch, predicate, get_batch_capacity())) continue;
            last_victim_ = victim;
            metrics_.record_steals(batch.size);
            take_first_and_push_rest(batch, task);
            return true;
        }
        return false;
    }

    /// Returns the worker that the last successful `try_steal_from_any` stole from.
    Worker& get_last_victim() const noexcept {
        PTL_ASSERT(last_victim_);
        return *last_victim_;
    }

    /// Returns true if a task that has just become ready may run next without being queued.
    /// Returns false if the worker has an affinity task, must stop, or has reached the fairness
    /// interval. Also handles a pending publish request, which the skipped push would have handled.
    bool can_bypass_scheduler() noexcept;

    /// Call after running a future's task directly, which leaves a stale entry in some queue. After
    /// enough such calls, removes all entries that satisfy `is_stale`, so that they do not
    /// accumulate while no worker is idle.
    void record_stale_entry(OverflowQueue::StalePredicate is_stale) noexcept;

    /// Returns true inside `run_worker_loop`, and false in a hook or as a temporary worker.
    bool is_in_worker_loop() const noexcept { return is_in_worker_loop_; }
    void set_in_worker_loop(bool is_inside) noexcept { is_in_worker_loop_ = is_inside; }

    StepDurationEstimator& get_step_estimator() noexcept { return step_estimator_; }

    // Any thread may call the functions in this section.

    /// Makes `run_worker_loop` return after the current task, and unparks the worker.
    void request_stop() noexcept;

    /// Reverts `request_stop`. Call it before attaching a new thread.
    void clear_stop_request() noexcept { is_stop_requested_.store(false); }

    /// Sends `affinity_task` to this worker's mailbox and wakes the worker.
    /// Returns false, and discards the entry without invoking it, if the mailbox is closed.
    bool post_affinity_task(const Mailbox::AffinityTask& affinity_task);

    /// Returns true if both addresses are on the attached thread's stack, and `inner` is in a more
    /// deeply nested call than `outer`.
    bool is_deeper_on_stack(const void* inner, const void* outer) const noexcept;

    /// Returns the id of the thread that attached last.
    std::thread::id get_thread_id() const noexcept { return thread_id_.load(); }

    std::size_t get_index() const noexcept { return index_; }
    Scheduler& get_scheduler() const noexcept { return scheduler_; }
    Mailbox& get_mailbox() noexcept { return mailbox_; }
    IdleWorkers::Parker& get_parker() noexcept { return parker_; }

    // Any thread may read these three objects, and only the attached thread may modify them.
    CompletionBuffer& get_completion_buffer() noexcept { return completion_buffer_; }
    WorkerMetrics& get_metrics() noexcept { return metrics_; }
    PendingContinuationCounter& get_continuation_counter() noexcept {
        return continuation_counter_;
    }

private:
    static constexpr auto accept_any_task = [](const TaskEntry& /*task*/) { return true; };

    /// Pops from the overflow queue, or else from an injection queue.
    bool try_pop_shared(TaskEntry& task) noexcept;

    /// Takes an old task: with equal probability from a shared queue or from the head of this
    /// worker's own deque.
    bool try_pop_for_fairness(TaskEntry& task) noexcept;

    /// Polls the replicated task slots, the shared queues and the other deques, once each.
    /// Returns `retry` if none has a task.
    FindTaskResult try_find_remote_task(TaskEntry& task) noexcept;

    /// Parks the searching worker. Returns true when it is searching again, and false if it has
    /// released its thread.
    bool park_worker() noexcept;

    bool has_affinity_task_or_stop_request() const noexcept {
        return is_stop_requested_.load() || mailbox_.has_tasks(Mailbox::all_tasks);
    }

    /// Returns the size of the largest batch that `take_first_and_push_rest` can accept without
    /// growing the deque, which could fail.
    std::size_t get_batch_capacity() const noexcept {
        return std::min(TaskBatch::capacity, get_free_slot_count() + 1);
    }

    /// Stores the oldest task of `batch` in `task`, and pushes the others to the deque.
    void take_first_and_push_rest(const TaskBatch& batch, TaskEntry& task) noexcept;

    /// Returns the next value of a 32-bit xorshift generator.
    std::uint32_t generate_random() noexcept;

    // Fields that other threads access, and that change rarely.
    alignas(cache_line_bytes) Scheduler& scheduler_;
    const std::size_t index_;
    std::atomic<std::uintptr_t> stack_low_{0};
    std::atomic<std::uintptr_t> stack_high_{0};
    std::atomic<void*> asan_fake_stack_{nullptr};
    std::atomic<std::thread::id> thread_id_{std::thread::id()};
    std::atomic<bool> is_stop_requested_{false};
    Mailbox mailbox_;
    IdleWorkers::Parker parker_;

    // Written for each task, and polled by `TaskGroup::pending`.
    alignas(cache_line_bytes) CompletionBuffer completion_buffer_;

    // Fields that only the attached thread writes.
    alignas(cache_line_bytes) std::uint32_t random_state_;
    std::uint32_t consecutive_local_task_count_ = 0;
    bool is_in_worker_loop_ = false;
    InjectionQueueConsumer injection_consumer_;
    Worker* last_victim_ = nullptr;
    StepDurationEstimator step_estimator_;
    WorkerMetrics metrics_;
    std::size_t stale_entries_until_sweep_ = tuning::min_stale_entry_count;
    PendingContinuationCounter continuation_counter_;
};

}  // namespace PTL::detail
