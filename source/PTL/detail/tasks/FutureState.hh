#pragma once

#include "PTL/detail/os/AllocationRetry.hh"
#include "PTL/detail/os/Assert.hh"
#include "PTL/detail/os/ForkGeneration.hh"
#include "PTL/detail/scheduler/TaskEntry.hh"
#include "PTL/detail/scheduler/ThreadContext.hh"
#include "PTL/detail/support/JoinCounter.hh"
#include "PTL/detail/support/SmallObjectAllocator.hh"
#include "PTL/detail/support/SpinLock.hh"
#include "PTL/detail/tasks/IntrusivePtr.hh"
#include "PTL/detail/tasks/TaskStatus.hh"

#include <atomic>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <exception>
#include <memory>
#include <optional>
#include <utility>
#include <vector>

namespace PTL::detail {

class ContinuationQueue;
class ExternalCompletion;
class FutureState;
class GroupState;
class MultiTaskFuture;
class Worker;

/// A vector for storage that one thread often allocates and another frees.
template <class T>
using SmallObjectVector = std::vector<T, RetryingAllocator<T, SmallObjectStlAllocator>>;

using FutureStatePtr = IntrusivePtr<FutureState>;
using FutureStateVector = SmallObjectVector<FutureStatePtr>;

/// What completes a future, once its inputs are ready.
enum class CompletionSource : std::uint8_t {
    inputs,   ///< Nothing else: the thread that completes the last input also completes this one.
    pool,     ///< A task, which a waiting worker may have to run.
    device,   ///< GPU work, which completes without a worker.
    promise,  ///< The application, which may never do so.
};

/// The reference-counted shared state of a `Future`, and a node in a dataflow graph.
///
/// A state may wait for *inputs*, may then run a task on a pool, and completes exactly once, which
/// notifies its waiters and its *dependents*. docs/architecture/waiting.md has the state diagram.
///
/// One thread at a time acts as the producer: it calls the scheduling functions and `complete`, and
/// owns the non-atomic fields. That role passes to the thread that delivers the last input, and to
/// the thread that claims the task. Any thread with a reference may wait, query the state or add a
/// dependent. The dependents form a lock-free (Treiber) stack that completion closes.
///
/// `inputs_lock_` protects `inline_input_` and `external_inputs_` against threads that traverse the
/// graph. The producer, their only writer, reads them without it.
class PTL_API FutureState : public TaskScope, public SmallObject {
public:
    using Deadline = std::chrono::steady_clock::time_point;

    /// One dependency. `dependent` stores it, and it is linked into the stack of `input`.
    struct Edge {
        FutureStatePtr input;
        FutureState* dependent = nullptr;
        Edge* next = nullptr;
    };

    FutureState(const FutureState&) = delete;
    FutureState& operator=(const FutureState&) = delete;

    /// Relaxed order is enough, because the caller already has a reference.
    void add_reference() noexcept { reference_count_.fetch_add(1, std::memory_order_relaxed); }

    /// Deletes the state with its last reference. Each decrement releases its thread's writes, and
    /// the deleting thread acquires them. The sole owner skips the decrement.
    void release_reference() noexcept {
        if (reference_count_.load(std::memory_order_acquire) == 1 ||
            reference_count_.fetch_sub(1, std::memory_order_acq_rel) == 1)
            delete this;
    }

    // Waiting and results.

    // After it inlines the null check of an `IntrusivePtr` copy, GCC reports this load as an access
    // at address 0 on a path that is never taken. That would also affect the application's code.
#pragma GCC diagnostic push
#ifndef __clang__
#pragma GCC diagnostic ignored "-Wstringop-overflow"
#endif
    bool is_ready() const noexcept { return dependents_.load() == get_ready_sentinel(); }
#pragma GCC diagnostic pop
    bool has_succeeded() const noexcept { return is_ready() && !exception_; }

    /// Blocks until the state is ready and returns true, or returns false at `deadline`. Throws
    /// `std::logic_error` for a deadlock, or if the state was created before a fork.
    bool wait(Deadline deadline = Deadline::max()) {
        return is_ready() || wait_slow_path(deadline);
    }

    /// Waits without a deadline, for a caller whose reference no other thread uses. That lets it
    /// run the state's task without an atomic read-modify-write.
    PTL_INLINE void wait_as_consumer() {
        if (is_ready()) return;
        if (try_pop_own_task()) execute_inline();
        wait();
    }

    /// Waits without a deadline, for a caller that cannot unwind, such as a destructor. Deadlock
    /// detection throws from another wait if it can, and otherwise terminates the program. An
    /// incomplete state must not be from the parent process.
    void wait_noexcept() noexcept;

    /// Declares that `take_exception` may have several callers, so it must copy the exception.
    void mark_exception_shared() noexcept { is_exception_shared_.store(true); }

    /// Returns the exception of the ready state, or null. The caller must rethrow, propagate or
    /// report it: the state's destructor no longer will.
    std::exception_ptr take_exception() noexcept {
        if (PTL_LIKELY(!exception_)) return nullptr;
        // Prefer a move, because ThreadSanitizer cannot see the reference count of an exception_ptr
        // and reports a race when copies are released on different threads.
        if (!is_exception_shared_.load()) return std::exchange(exception_, nullptr);
        is_exception_observed_.store(true);
        return exception_;
    }

    /// Prevents the destructor from passing the exception to the failure handler.
    void mark_exception_observed() noexcept { is_exception_observed_.store(true); }

    // Completion.

    /// Makes the state ready, with `exception` or, if that is null, with the value already stored.
    /// The caller must have a reference that no other thread uses.
    void complete(std::exception_ptr exception = nullptr) noexcept;

    /// Prefetches the memory that `complete` writes for each of `states` and its newest dependent,
    /// so that the cache misses overlap.
    static void prefetch_for_completion(const FutureStateVector& states) noexcept;

    // Scheduling.

    /// Queues `execute` on `scheduler`, or throws and queues nothing. If the caller has the only
    /// reference, no other thread may be using that reference.
    void schedule_task(Scheduler& scheduler);

    /// Queues `execute` on `scheduler` once all `inputs` are ready. If the pool has been destroyed
    /// by then, the task runs inline. Throws only if `scheduler` is from the parent process.
    void schedule_task_after(Scheduler& scheduler, FutureStateVector inputs);

    /// Queues `execute` on `scheduler` once `input` is ready, or immediately if `input` is null.
    void schedule_task_after(Scheduler& scheduler, FutureStatePtr input);

    /// Queues `execute` once `input` is ready, on the pool of `input` if that exists, and otherwise
    /// on `get_current_scheduler()`.
    void schedule_task_after(FutureStatePtr input);

    /// Calls `execute` on the calling thread, as a task of this scope.
    PTL_INLINE void execute_inline() noexcept {
        const TaskFrame frame(*this);
        execute();
    }

    /// Makes `take_input_exception` return the exception of the first failed input in the list.
    /// Call it before `schedule_task_after`.
    void enable_exception_propagation() noexcept { propagates_input_exception_ = true; }

    /// Calls `on_inputs_ready` once all `inputs` are ready, on the thread that completes the last,
    /// or on the calling thread if all are ready now. The state must have no pending inputs.
    void add_dependencies(FutureStateVector inputs) noexcept;
    void add_dependencies(FutureStatePtr input) noexcept;

    /// Copies `depends_on_pool_task` from `input`, and its scheduler id if this state has none, for
    /// a state without a task of its own. Call it before other threads can wait for this state.
    void propagate_scheduling_info(const FutureState& input) noexcept;

    // Queries.

    /// Returns true if the state, or a state that it depends on, may have a task to run.
    bool depends_on_pool_task() const noexcept { return depends_on_pool_task_; }

    /// Returns true if the state was created before a fork, so its work remained in the parent.
    bool is_from_parent_process() const noexcept { return fork_generation_.is_stale(); }

    /// Returns this object if it is a `MultiTaskFuture`, and null otherwise.
    virtual MultiTaskFuture* as_multi_task_future() noexcept { return nullptr; }

    /// Returns the work that completes this state from outside the pools, or null if there is none.
    virtual ExternalCompletion* get_external_completion() noexcept { return nullptr; }

    // For workers, waits and deadlock detection.

    /// Returns true if `scheduler` is that of the state's task or, without a task, of an input.
    bool belongs_to(const Scheduler& scheduler) const noexcept;

    /// Returns the scheduler that the state belongs to, or null if none exists.
    std::shared_ptr<Scheduler> find_scheduler() const;

    /// Returns true if a shutdown of `scheduler` would wait for this state's task to be queued.
    bool is_pending_continuation_of(const Scheduler& scheduler) const noexcept;

    /// Returns true if the state's task is queued on `scheduler` and has not been claimed.
    bool is_runnable_on(const Scheduler& scheduler) const noexcept;

    /// Returns an additional queue entry for the task on `scheduler`, with its own reference. The
    /// first entry that is invoked claims the task, and the others become stale.
    TaskEntry make_task_entry(const Scheduler& scheduler) noexcept;

    /// Returns true if `task` is the entry of a future, and can no longer claim that future's task.
    static bool is_stale_entry(const TaskEntry& task) noexcept;

    /// Runs `task`, which must not belong to a group, and then each continuation that the previous
    /// task made ready on the same pool (scheduler bypass). `worker` must not be inside a wait.
    static void execute_with_bypass(const TaskEntry& task, Worker& worker) noexcept;

    /// Appends the inputs that are not ready to `inputs`.
    void list_unready_inputs(FutureStateVector& inputs);

    /// Returns the top of the stack of dependents, or null if it is empty or the state is ready.
    /// The edges remain valid only while the caller prevents the state from completing.
    const Edge* get_newest_dependent_edge() const noexcept {
        const void* const newest = dependents_.load();
        return newest == get_ready_sentinel() ? nullptr : static_cast<const Edge*>(newest);
    }

protected:
    explicit FutureState(CompletionSource source) noexcept;

    /// Passes an exception that was never observed to the failure handler.
    virtual ~FutureState();

    /// The state's task. It must complete the state, or arrange for that to happen later.
    virtual void execute() noexcept {}

    /// Called when the inputs of `add_dependencies` are ready.
    virtual void on_inputs_ready() noexcept {}

    /// Queues `execute` again once `input` is ready, on the same pool if it still exists. Only the
    /// running task may call it.
    void reschedule_task_after(FutureStatePtr input);

    /// Returns true if the state has failed or, before it is ready, holds an input's exception.
    bool has_exception() const noexcept { return exception_ != nullptr; }
    [[noreturn]] void throw_exception();

    /// Removes and returns the exception that `enable_exception_propagation` has stored, if any.
    std::exception_ptr take_input_exception() noexcept {
        return std::exchange(exception_, nullptr);
    }

    /// Throws `std::logic_error` if it finds that `returned` depends on this state. Only the
    /// running task may call it. The search is bounded, so it can miss a very long cycle.
    void throw_if_dependency_cycle(FutureState& returned);

    /// Returns a future that cannot complete before this state's task has run, although no edge
    /// connects them. Returns null if there is none.
    virtual FutureState* get_dependent_future() const noexcept { return nullptr; }

    /// Returns the group that `on_inputs_ready` passes to `complete_group_task`, or null.
    virtual GroupState* get_dependent_group() const noexcept { return nullptr; }

    /// Counts one task of `group` as complete. Consecutive calls for one group are batched.
    static void complete_group_task(GroupState& group) noexcept;

private:
    friend class ContinuationQueue;

    /// The body of a queue entry for the state's task. The state is the entry's scope, and the
    /// entry owns a reference to it.
    struct FutureTaskBody {
        std::uint64_t scheduler_id;

        void operator()(TaskScopePtr scope, bool skip) const noexcept;
    };

    /// Returns the value of `dependents_` that marks the state as ready. No `Edge` has this
    /// address.
    const void* get_ready_sentinel() const noexcept { return this; }

    /// Releases one reference and returns true, or returns false if it is the last.
    bool release_reference_unless_last() noexcept;

    bool wait_slow_path(Deadline deadline);

    /// If the state's entry is at the tail of the calling worker's deque, pops it. Returns true if
    /// that has claimed the task, which the caller must then run.
    bool try_pop_own_task() noexcept;

    template <class Visitor>
    void for_each_input(Visitor visitor);

    /// Pushes each stored edge on the stack of its input, and starts the count of pending inputs.
    void link_input_edges() noexcept;

    /// Pushes `edge` on the stack of dependents. Returns false if the state is already ready.
    bool try_add_dependent(Edge& edge) noexcept;

    /// Marks this state and its transitive dependents as depending on an unset promise, and removes
    /// them from their pools' pending continuations. A shutdown might otherwise wait indefinitely.
    void mark_promise_dependency() noexcept;

    /// Stores the exception of `input`, if propagation is enabled and none is stored yet.
    void propagate_input_exception(FutureState& input) noexcept;

    /// Counts one input as ready. After the last, it releases the inputs and either calls
    /// `on_inputs_ready` or, if a task is deferred, returns a reference for `enqueue_continuation`.
    /// Returns null in all other cases.
    [[nodiscard]] FutureStatePtr decrement_pending_inputs() noexcept;

    /// Searches up to `max_edge_count` edges of the state's transitive inputs for `target`. Returns
    /// whether it is among them, or `std::nullopt` if the limit was reached first.
    std::optional<bool> search_inputs(const FutureState& target, std::size_t max_edge_count);

    /// Defers the task until the inputs are ready, and makes a shutdown of `scheduler` wait for it.
    void register_continuation(Scheduler& scheduler) noexcept;

    /// Clears the state's side of `register_continuation`. Returns true if the caller must call
    /// `remove_pending_continuation` on the scheduler.
    bool unregister_continuation() noexcept;

    /// Queues the task on `scheduler`. Consumes one of the caller's references, unless it throws.
    void enqueue_task(Scheduler& scheduler);

    /// Queues the task on `scheduler`, or runs it inline if that is null. If this fails, completes
    /// the state with the exception. Consumes one of the caller's references.
    void enqueue_task_or_fail(Scheduler* scheduler) noexcept;

    /// Queues the task that `register_continuation` deferred. Consumes one reference.
    void enqueue_continuation() noexcept;

    std::atomic<void*> dependents_{nullptr};  ///< The newest `Edge`, null, or the ready sentinel.
    std::atomic<std::uint32_t> reference_count_{1};
    ForkGeneration fork_generation_;
    std::exception_ptr exception_;

    Edge inline_input_;  ///< Used if there is exactly one input, which saves an allocation.
    SmallObjectVector<Edge> external_inputs_;
    JoinCounter<std::size_t, 0, std::memory_order_seq_cst> pending_input_count_;
    TaskStatus task_status_;

    SpinLock inputs_lock_;
    std::atomic<bool> is_exception_shared_{false};
    std::atomic<bool> is_exception_observed_{false};
    bool depends_on_pool_task_;
    bool propagates_input_exception_ = false;
    bool has_deferred_task_ = false;     ///< From `register_continuation` to the last input.
    bool has_cross_pool_input_ = false;  ///< True while listed in `CrossPoolDependencies`.
    std::atomic<bool> depends_on_promise_;
    std::atomic<bool> is_pending_continuation_{false};  ///< True while its scheduler counts it.
};

}  // namespace PTL::detail
