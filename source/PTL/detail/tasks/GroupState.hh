/// \file
/// The type-erased core of `TaskGroup`, whose fast paths are inlined into user code.
#pragma once

#include "PTL/detail/os/ForkGeneration.hh"
#include "PTL/detail/scheduler/DequeOwnerEnd.hh"
#include "PTL/detail/scheduler/ThreadContext.hh"
#include "PTL/detail/tasks/FutureState.hh"

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <exception>
#include <memory>
#include <string_view>

namespace PTL::detail {

struct GroupColdState;

/// Counts, queues and waits for the tasks of one group, independently of their result types.
///
/// The counter is *biased* towards the group's *owner*, the thread that created it:
///
///     pending count = owner_count_ + non_owner_count_ - completed_count_
///
/// Only the owner writes `owner_count_`, with plain stores. While no other thread is involved and
/// no flag is set, a fork and join therefore needs no read-modify-write and no fence. All other
/// cases take a slow path. See "Counting a group's tasks" in docs/architecture/scheduler.md.
///
/// Any thread may call any function, within the limits that `TaskGroup` documents. The class has no
/// lock; those of `GroupColdState` protect the rarely used state.
class GroupState : public TaskScope {
public:
    /// Creates a group for `scheduler`. Null selects the calling worker's scheduler, or on an
    /// external thread the default one.
    PTL_INLINE explicit GroupState(Scheduler* scheduler) noexcept {
        if (PTL_LIKELY(thread_context.deque &&
                       (scheduler == thread_context.scheduler || !scheduler))) {
            creating_frame_ = thread_context.frame;
            owner_ = thread_context.deque;
            scheduler_ = thread_context.scheduler;
        } else {
            set_scheduler(scheduler);
        }
    }

    /// Waits for the tasks, and passes an exception that no `join` threw to the failure handler.
    PTL_INLINE ~GroupState() {
        if (PTL_UNLIKELY(!is_empty_and_unflagged())) destroy_slow_path();
    }

    GroupState(const GroupState&) = delete;
    GroupState& operator=(const GroupState&) = delete;

    /// Returns the group of a task. Requires `scope.is_group()`.
    PTL_INLINE static GroupState& from_scope(TaskScopePtr scope) noexcept {
        return static_cast<GroupState&>(scope.get_group());
    }

    // The operations behind `TaskGroup` and the parallel algorithms.

    /// Queues a task with `body` (see `TaskEntry::assign`). If this throws, the body has been
    /// invoked with `skip` set, so it has released its resources.
    template <class Body>
    PTL_INLINE void spawn_task(const Body& body) {
        DequeOwnerEnd* deque = thread_context.deque;
        if (PTL_UNLIKELY(deque != owner_)) return spawn_slow_path(body);
        TaskEntry* slot = deque->get_tail();
        if (PTL_UNLIKELY(deque->is_past_end(slot))) return spawn_slow_path(body);
        slot->assign(TaskScopePtr::for_group(*this), body);
        add_to_owner_count(1);
        if (PTL_UNLIKELY(!deque->push(slot))) publish_local_tasks();
    }

    /// Runs `body` on the calling thread as a task of this group.
    template <class Body>
    void execute_inline(const Body& body) {
        TaskEntry task;
        task.assign(TaskScopePtr::for_group(*this), body);
        execute_inline(task);
    }

    /// Waits for the tasks, as `TaskGroup::wait` specifies, and clears the cancellation.
    PTL_INLINE void wait() {
        if (PTL_UNLIKELY(!run_local_tasks())) wait_slow_path();
    }

    /// Waits for the tasks, and then rethrows the first exception that one of them threw.
    PTL_INLINE void join() {
        if (PTL_UNLIKELY(!run_local_tasks())) join_slow_path();
    }

    /// Waits for the tasks, and passes the first exception to the failure handler.
    PTL_API void clear();

    /// Makes the scheduler skip the tasks that have not started, until a wait returns.
    PTL_API void cancel() noexcept;
    bool is_cancelled() const noexcept { return has_flag(cancel_flag); }

    /// Stores the exception that is being handled, for `join`. If one is stored already, passes
    /// this one to the failure handler. Ignores a `Cancelled` exception in a cancelled group.
    PTL_API void record_current_exception() noexcept;

    /// Returns the number of incomplete tasks, less the completions that workers have buffered.
    PTL_API std::int64_t estimate_pending_count() const noexcept;

    /// Sets the name for profiles and failure reports. No task may be pending.
    PTL_API void set_name(std::string_view name);

    /// Returns the group's pool, or null if that is destroyed or after `rebind_scheduler(nullptr)`.
    PTL_API ThreadPool* get_pool() const;

    /// Sends later tasks to `scheduler`, or to the default one if that is null, and
    /// makes the calling thread the owner. No task may be pending.
    PTL_API void rebind_scheduler(Scheduler* scheduler);

    /// Returns true if the calling thread is the group's owner.
    PTL_INLINE bool is_owned_by_caller() const noexcept {
        return PTL_LIKELY(thread_context.deque == owner_) || is_owned_by_calling_external_thread();
    }

    /// Returns true if the caller is a task of this group, or a task that one of those depends on
    /// through the groups on its stack.
    PTL_API bool is_caller_inside() const noexcept;

    /// Counts `future`, which a task has returned, as one more pending task, and makes it visible
    /// to workers that wait for the group. Returns a sequence number, or 0 if no worker can help.
    ///
    /// When the future is ready, the caller must pass a non-zero sequence number to
    /// `remove_dynamic_dependency`, and then call `complete_tasks(1)`.
    PTL_API std::uint64_t add_dynamic_dependency(FutureState& future);
    PTL_API void remove_dynamic_dependency(std::uint64_t sequence_number) noexcept;

    // The interface for the worker loop, for waits and for other code in the library.

    /// Counts one task that the caller will queue or run itself.
    void add_task_count() noexcept;

    /// Counts `count` copies of a task that the caller, which must be the owner, will publish in a
    /// `ReplicatedTaskSlot`.
    void add_replicated_task_count(int count) noexcept {
        PTL_ASSERT(is_owned_by_caller());
        add_to_owner_count(count);
    }

    /// Runs `task`, or skips it if the group is cancelled. The caller must report it afterwards
    /// with `complete_tasks`.
    void execute_task(const TaskEntry& task) noexcept;

    /// Adds `count` to the completed count and wakes the waiters that this satisfies. Another
    /// thread may destroy the group as soon as the addition is done.
    void complete_tasks(std::uint64_t count) noexcept;

    /// Returns the group's scheduler, or null if that is the default one and has not been started.
    /// The group must have pending tasks, which keep its scheduler alive.
    std::shared_ptr<Scheduler> find_scheduler() const noexcept;

    /// Returns true if the group's tasks run on `scheduler`.
    bool belongs_to(const Scheduler& scheduler) const noexcept;

    /// Returns the name, which is empty if none has been set.
    const char* get_name() const noexcept;

    /// Records that tasks may be queued somewhere other than in the owner's deque.
    void mark_has_remote_tasks() noexcept { set_flag(remote_tasks_flag); }

    /// Returns true if tasks may be queued on `scheduler` somewhere other than in the calling
    /// worker's deque.
    bool may_have_remote_tasks(const Scheduler& scheduler) const noexcept;

    /// See `DynamicDependencies::list_dependencies_after`.
    std::uint64_t list_dynamic_dependencies(std::uint64_t sequence_number,
                                            FutureStateVector& dependencies,
                                            std::size_t max_count = SIZE_MAX) const;

private:
    friend class GroupWait;

    // The bits of `flags_`. Any of them sends the owner's wait and the destructor to the slow path.
    static constexpr std::uint32_t cancel_flag = 1;
    static constexpr std::uint32_t remote_tasks_flag = 2;  ///< See `mark_has_remote_tasks`.
    static constexpr std::uint32_t cold_state_flag = 4;    ///< `cold_state_` must be freed.
    static constexpr std::uint32_t profiled_flag = 8;      ///< Each task runs in a `ProfileRange`.
    /// A thread other than the owner may sleep on the group, so the owner must notify.
    static constexpr std::uint32_t remote_waiter_flag = 16;
    /// A heavy fence has made `remote_waiter_flag` visible to the owner; later waiters need none.
    static constexpr std::uint32_t fenced_flag = 32;
    /// The destructor is waiting, so deadlock detection cannot throw from that wait.
    static constexpr std::uint32_t destroying_flag = 64;

    /// Returns true if all tasks are complete and there is nothing to report or free. A flag is set
    /// before `non_owner_count_` is first used, so the other two counts need not be read.
    PTL_INLINE bool is_empty_and_unflagged() const noexcept {
        // Acquire pairs with the release in `add_to_owner_count`. The flags can be relaxed: one
        // that a completed task set is ordered by that, and any other is concurrent with this call.
        const std::uint64_t owner_count = owner_count_.load(std::memory_order_acquire);
        return (owner_count | flags_.load(std::memory_order_relaxed)) == 0;
    }

    /// The fast path of a wait: pops and runs this group's tasks from the tail of the owner's
    /// deque. Returns true if the group is then complete and has no flag set.
    PTL_INLINE bool run_local_tasks() noexcept {
        DequeOwnerEnd* deque = thread_context.deque;
        // In any frame but the creating one, the caller may itself be a task of this group.
        if (PTL_UNLIKELY(deque != owner_ || thread_context.frame != creating_frame_))
            return is_empty_and_unflagged();
        const TaskFrame frame(*this);
        // Relaxed: this thread is the only writer of the count, and the slow path reloads the
        // flags.
        while (PTL_LIKELY(flags_.load(std::memory_order_relaxed) == 0)) {
            if (owner_count_.load(std::memory_order_relaxed) == 0) return true;
            const TaskEntry* task = deque->try_pop();
            if (PTL_UNLIKELY(!task || task->scope != TaskScopePtr::for_group(*this))) {
                if (!deque->undo_pop()) publish_local_tasks();
                break;
            }
            task->invoke(*task, false);
            deque->record_executed_task();
            add_to_owner_count(-1);
            // Pairs with `os::heavy_fence` in `GroupWait`: either that waiter sees the new count,
            // or the next iteration sees its `remote_waiter_flag`.
            std::atomic_signal_fence(std::memory_order_seq_cst);
        }
        return false;
    }

    PTL_INLINE void add_to_owner_count(int delta) noexcept {
        // Relaxed: only the owner writes the count. Release pairs with the loads in
        // `is_empty_and_unflagged` and `get_submitted_count`.
        const std::uint64_t count =
            owner_count_.load(std::memory_order_relaxed) + static_cast<std::uint64_t>(delta);
        owner_count_.store(count, std::memory_order_release);
    }

    template <class Body>
    PTL_NOINLINE void spawn_slow_path(Body body) {
        TaskEntry task;
        task.assign(TaskScopePtr::for_group(*this), body);
        submit_task(task);
    }

    /// The slow path of the constructor: sets the scheduler and makes the calling thread the owner.
    PTL_API void set_scheduler(Scheduler* scheduler) noexcept;
    PTL_API void submit_task(const TaskEntry& task);
    PTL_API void execute_inline(const TaskEntry& task) noexcept;
    PTL_API void wait_slow_path();
    PTL_API void join_slow_path();
    PTL_API void destroy_slow_path() noexcept;
    PTL_API bool is_owned_by_calling_external_thread() const noexcept;

    /// Returns the group's scheduler, and starts the default pool if necessary.
    Scheduler& get_scheduler() const;

    /// Wakes other waiters on behalf of `run_local_tasks`, which notifies nobody.
    void notify_remote_waiters() noexcept;

    /// Counts one task without writing `owner_count_`. A flag must be set already.
    void add_non_owner_task_count() noexcept;

    void set_flag(std::uint32_t flag) noexcept;
    bool has_flag(std::uint32_t flag) const noexcept { return (flags_.load() & flag) != 0; }
    GroupColdState& get_or_create_cold_state();

    /// Removes and returns the stored exception, or returns null.
    std::exception_ptr take_exception() noexcept;

    /// Passes `exception` to the failure handler, unless it is null.
    void report_exception(const std::exception_ptr& exception) const noexcept;

    void throw_if_caller_inside(const char* operation_name) const;
    bool is_owned_by_worker() const noexcept;
    bool is_from_parent_process() const noexcept;

    /// Returns true if the group is a local variable of the task that the caller is running.
    bool is_local_to_current_task() const noexcept;

    /// Returns the value that `completed_count_` has when all tasks are complete. To compare the
    /// two, read `completed_count_` first.
    std::uint64_t get_submitted_count() const noexcept;

    /// Returns the pending count. While tasks are running it may be too large, but never too small.
    std::int64_t get_pending_count() const noexcept;

    Scheduler* scheduler_;  ///< Null for the default pool's, which is looked up at each use.
    /// The tasks that the owner has queued, less those that `run_local_tasks` has run.
    std::atomic<std::uint64_t> owner_count_{0};

    /// Holds a name that fits; a longer one is in the cold state. It is also the padding that keeps
    /// `owner_count_` off the cache line of `flags_`, which workers read for each task.
    char short_name_[cache_line_bytes - sizeof(std::uint64_t)];

    /// The tasks that other threads have queued, and all dynamic dependencies.
    std::atomic<std::uint64_t> non_owner_count_{0};
    /// The tasks that have completed anywhere but in `run_local_tasks`.
    std::atomic<std::uint64_t> completed_count_{0};
    std::atomic<GroupColdState*> cold_state_{nullptr};
    std::atomic<std::uint32_t> flags_{0};
    bool has_short_name_ = false;
    bool has_long_name_ = false;
    /// Used only if `scheduler_` is null, because a forked child has a new default pool.
    CompactForkGeneration fork_generation_{0};
};

}  // namespace PTL::detail
