#pragma once

#include "PTL/detail/scheduler/ThreadContext.hh"
#include "os/Fork.hh"
#include "scheduler/IdleWorkers.hh"
#include "scheduler/PendingContinuationCounter.hh"
#include "scheduler/TaskCallbacks.hh"
#include "scheduler/TemporaryWorkerProvider.hh"
#include "scheduler/queues/InjectionQueueList.hh"
#include "scheduler/queues/OverflowQueue.hh"
#include "scheduler/queues/ReplicatedTaskSlot.hh"

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>

namespace PTL::detail {

class Worker;

/// The most `Worker` objects that one scheduler can have.
inline constexpr std::size_t max_worker_count = 4096;

#ifdef PTL_ENABLE_ASSERTIONS
/// A switch for stress tests: while it is set, each steal first forces all deques to publish.
PTL_API extern std::atomic<bool> always_force_publish;
#endif

/// The work-stealing scheduler of one pool: its workers, its shared queues and its idle state.
/// It creates no threads; the pool's thread provider attaches those to the workers.
///
/// It is reference-counted, and outlives its `ThreadPool` for as long as a thread or a future may
/// still submit to it. Any thread may call any function, unless its comment says otherwise. The
/// class has no lock of its own; a process-wide mutex protects the registry behind `find_by_id`.
/// See docs/architecture/scheduler.md.
class Scheduler : public std::enable_shared_from_this<Scheduler> {
public:
    /// Creates a closed scheduler for `pool`, and registers it for `find_by_id`.
    static std::shared_ptr<Scheduler> create(ThreadPool& pool, const TaskCallbacks& callbacks);

    /// Returns the scheduler with `id`, or null once it is closed and its pool is destroyed.
    /// No scheduler has the id 0.
    PTL_API static std::shared_ptr<Scheduler> find_by_id(std::uint64_t id);

    /// Calls `visitor(find_by_id(id).get())`. A worker of that scheduler does not touch the
    /// reference count, which all workers would contend for.
    template <class Visitor>
    static void visit_by_id(std::uint64_t id, Visitor visitor) {
        Scheduler* const current = thread_context.scheduler;
        if (current && current->get_id() == id) return visitor(current);
        visitor(find_by_id(id).get());
    }

    /// Public only for `std::make_shared`; use `create`.
    Scheduler(ThreadPool& pool, const TaskCallbacks& callbacks);
    ~Scheduler();

    Scheduler(const Scheduler&) = delete;
    Scheduler& operator=(const Scheduler&) = delete;

    // Submitting tasks.

    /// Pushes `task` to the calling worker's deque, or to the calling thread's injection queue if
    /// it is not a worker of this pool. If the pool is closed, runs the task on the calling thread.
    /// If this throws, the task has been neither queued nor run.
    void submit_task(const TaskEntry& task);

    /// Registers a task that is guaranteed to be submitted later. The pool does not finish draining
    /// until the matching `remove_pending_continuation`, which any thread may call.
    void add_pending_continuation() noexcept;
    void remove_pending_continuation() noexcept;

    /// Returns true if draining must still wait for a registered continuation.
    bool has_pending_continuations() const noexcept;

    /// Sets whether draining waits for registered continuations. It does by default.
    void set_drain_waits_for_continuations(bool should_wait) noexcept {
        drain_waits_for_continuations_.store(should_wait);
    }

    // Operations on all queues.

    /// Asks every deque and injection queue to notify at its next push, and runs the heavy fence.
    /// Afterwards each task is either visible to `has_tasks` or followed by a call of
    /// `IdleWorkers::notify_work_available`.
    void request_push_notifications() noexcept;

    /// Returns true if any queue other than a mailbox has a task, public or private. The result is
    /// only a hint unless the caller has just called `request_push_notifications`.
    bool has_tasks() noexcept;

    /// Publishes the private tasks of each worker that has a pending publish request, without
    /// that worker's cooperation. Runs one heavy fence if there is such a worker.
    void force_publish_all() const noexcept;

    /// Moves the public tasks of all deques, and all tasks in injection queues, to the overflow
    /// queue, where a waiting worker can look them up by scope.
    void spill_queues() noexcept;

    /// Runs the tasks in the overflow queue and the injection queues on the calling thread.
    /// For a closed pool, in which no worker would run them.
    void run_all_on_caller() noexcept;

    /// Runs the tasks in `queue` on the calling thread. For a closed pool.
    void run_queue_on_caller(InjectionQueue& queue) const noexcept;

    // Workers.

    /// Returns the worker at `index`, and creates it if `index` is the current worker count.
    /// Calls must be serialized by the caller.
    Worker& get_or_create_worker(std::size_t index);

    /// Returns all workers that have been created, including those that have no thread now.
    std::span<Worker* const> get_workers() const noexcept {
        return {workers_.get(), worker_count_.load()};
    }

    /// Returns true if the application has set an initializer, a finalizer or a binding hook.
    /// An external thread has not run those, so it must then not take part in the pool's loops.
    bool has_hooks() const noexcept { return has_hooks_.load(); }
    void mark_has_hooks() noexcept { has_hooks_.store(true); }

    // Temporary workers.

    /// Sets this pool's provider. Call it before any task is submitted.
    void set_temporary_worker_provider(std::weak_ptr<TemporaryWorkerProvider> provider) noexcept;

    /// Returns this pool's provider, or null if it has none.
    std::shared_ptr<TemporaryWorkerProvider> find_temporary_worker_provider() const noexcept {
        return temporary_worker_provider_.lock();
    }
    bool has_temporary_worker_provider() const noexcept {
        return !temporary_worker_provider_.expired();
    }

    /// Returns the provider of the oldest open pool that has one, or null.
    static std::shared_ptr<TemporaryWorkerProvider> find_any_temporary_worker_provider();

    /// Returns false if no pool in the process has ever had a provider. Takes no lock.
    static bool may_have_temporary_worker_providers() noexcept;

    // The owning pool and process.

    /// Returns the pool, or null after `detach_pool`.
    ThreadPool* get_pool() const noexcept { return pool_.load(); }

    /// Clears the pointer to the pool, which is being destroyed. Also removes a closed scheduler
    /// from the registry.
    void detach_pool() noexcept;

    /// Returns true if the scheduler was created before a `fork`, so that it has no threads here.
    bool is_from_parent_process() const noexcept;

    /// Throws `std::logic_error` if `is_from_parent_process()`.
    void throw_if_from_parent_process() const;

    /// Returns an id that is unique in the process.
    std::uint64_t get_id() const noexcept { return id_; }

    /// Returns the number of CPUs in the affinity mask of the thread that created the pool.
    std::size_t get_cpu_count() const noexcept { return cpu_count_; }

    IdleWorkers& get_idle_workers() noexcept { return idle_workers_; }
    InjectionQueueList& get_injection_queues() noexcept { return injection_queues_; }
    OverflowQueue& get_overflow_queue() noexcept { return overflow_queue_; }
    ReplicatedTaskSlotList& get_replicated_slots() noexcept { return replicated_slots_; }

private:
    // These fields are read often and written rarely. The alignment keeps them off the cache line
    // of the reference count.
    alignas(cache_line_bytes) const std::uint64_t id_;
    const ForkGeneration fork_generation_;
    const bool has_heavy_fence_;
    const std::size_t cpu_count_;
    std::atomic<ThreadPool*> pool_;
    /// Has `max_worker_count` elements and never moves, so thieves read it without a lock.
    std::unique_ptr<Worker*[]> workers_;
    std::atomic<std::size_t> worker_count_{0};
    InjectionQueueList injection_queues_;
    std::weak_ptr<TemporaryWorkerProvider> temporary_worker_provider_;
    std::atomic<bool> has_hooks_{false};
    const TaskCallbacks callbacks_;

    IdleWorkers idle_workers_;
    OverflowQueue overflow_queue_;
    ReplicatedTaskSlotList replicated_slots_;
    PendingContinuationCounter external_continuations_;
    std::atomic<bool> drain_waits_for_continuations_{true};
};

}  // namespace PTL::detail
