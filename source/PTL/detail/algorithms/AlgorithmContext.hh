// What all parallel algorithms share: the choice of the thread that runs one, and its cancellation.
#pragma once

#include "PTL/Cancelled.hh"
#include "PTL/Future.hh"
#include "PTL/detail/support/FunctionRef.hh"
#include "PTL/detail/tasks/GroupState.hh"

#include <atomic>
#include <functional>
#include <type_traits>
#include <utility>

namespace PTL::detail {

/// From this depth of nested tasks on, an algorithm saves stack space: a loop keeps its ranges on
/// the heap, and an external thread moves the algorithm to a worker.
inline constexpr long max_inline_nesting_depth = 16;

/// Calls `work` with the scheduler of `pool`, or with the caller's default scheduler if `pool` is
/// null. `work` runs on the calling thread if that thread may take part in the pool's work.
/// Otherwise it runs in a task, for which the caller waits.
PTL_API void run_in_pool_context(ThreadPool* pool, FunctionRef<Scheduler&> work);

/// Calls `fn(args...)`. If that returns a future, waits for it and rethrows its exception.
template <class Fn, class... Args>
PTL_INLINE void invoke_and_wait(Fn& fn, Args&&... args) {
    if constexpr (UnwrapFuture<std::decay_t<std::invoke_result_t<Fn&, Args...>>>::is_future) {
        std::invoke(fn, std::forward<Args>(args)...).get();
    } else {
        static_cast<void>(std::invoke(fn, std::forward<Args>(args)...));
    }
}

/// Links a running task of an algorithm to the user's group whose cancellation stops it, so that
/// nested algorithms observe that group too.
struct CancellationLink {
    const TaskFrame* frame;   ///< The algorithm's task. The link does not apply to other frames.
    const GroupState* group;  ///< Null if the algorithm was not called from a group's task.
};

/// Returns the group whose task is running on the calling thread, directly or through enclosing
/// algorithms. Returns null if there is no such group.
PTL_INLINE const GroupState* find_calling_group() noexcept {
    const TaskFrame* const frame = thread_context.frame;
    if (!frame) return nullptr;
    const CancellationLink* const link = thread_context.cancellation_link;
    if (link && link->frame == frame) return link->group;
    const TaskScope& scope = frame->get_scope();
    return scope.is_group() ? static_cast<const GroupState*>(&scope) : nullptr;
}

/// The fork-join scope of one call of an algorithm: a task group with a stop flag, similar to
/// oneTBB's `task_group_context`. The flag is set when a task throws, and when the calling group is
/// cancelled.
///
/// The creating thread calls `spawn` and `join`. Any thread may call `should_stop`.
class AlgorithmContext {
public:
    /// A null `scheduler` selects the calling thread's default scheduler.
    PTL_INLINE explicit AlgorithmContext(Scheduler* scheduler) noexcept : group_(scheduler) {}

    /// Queues a task that calls `fn()`. `fn` must outlive this object.
    template <class Fn>
    PTL_INLINE void spawn(Fn& fn) {
        group_.spawn_task(make_task_body(fn));
    }

    /// Waits for all tasks. Rethrows the first exception, or throws `Cancelled` if work was skipped
    /// because of a cancellation.
    PTL_INLINE void join() {
        group_.join();
        if (PTL_UNLIKELY(is_stopped_.load())) throw Cancelled();
    }

    /// Returns true if the caller must skip its remaining work. Call it only when work remains,
    /// because `join` throws once it has returned true.
    PTL_INLINE bool should_stop() noexcept {
        if (PTL_UNLIKELY(calling_group_ && calling_group_->is_cancelled())) is_stopped_.store(true);
        return is_stopped_.load();
    }

    /// Returns a body for a `TaskEntry` of `get_group()`. It calls `fn()` unless the algorithm has
    /// stopped, and records any exception.
    template <class Fn>
    auto make_task_body(Fn& fn) noexcept {
        return [this, &fn](TaskScopePtr /*scope*/, bool skip) noexcept {
            if (PTL_UNLIKELY(skip || should_stop())) return;
            const CancellationLink link{thread_context.frame, calling_group_};
            const CancellationLink* const outer_link = thread_context.cancellation_link;
            thread_context.cancellation_link = &link;
            try {
                invoke_and_wait(fn);
            } catch (...) {
                record_exception();
            }
            thread_context.cancellation_link = outer_link;
        };
    }

    GroupState& get_group() noexcept { return group_; }

private:
    /// Stops the algorithm, and stores the current exception for `join` unless it is `Cancelled`.
    PTL_API void record_exception() noexcept;

    const GroupState* const calling_group_ = find_calling_group();
    std::atomic<bool> is_stopped_{false};
    GroupState
        group_;  ///< Declared last: its destructor waits for tasks that use the other fields.
};

/// Calls each of `fns` as a task of `scheduler`, and waits for all of them.
template <class... Fns>
PTL_INLINE void invoke_all(Scheduler* scheduler, Fns&&... fns) {
    AlgorithmContext context(scheduler);
    // A worker runs its newest task first. A fold over assignment evaluates from right to left, so
    // the first function is spawned last and runs first.
    [[maybe_unused]] int sequence_point = 0;
    ((context.spawn(fns), sequence_point) = ... = 0);
    context.join();
}

}  // namespace PTL::detail
