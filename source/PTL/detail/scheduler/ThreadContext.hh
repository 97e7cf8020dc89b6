/// \file
/// The scheduler's thread-local state: which worker a thread is, and which tasks it is running.
#pragma once

#include "PTL/detail/os/Config.hh"
#include "PTL/detail/scheduler/TaskScope.hh"

namespace PTL::detail {

class DequeOwnerEnd;
class Scheduler;
struct CancellationLink;

/// The state of one thread. All fields are null on an external thread that runs no task.
struct ThreadContext {
    DequeOwnerEnd* deque;    ///< The worker's deque. Null unless the thread is a worker.
    Scheduler* scheduler;    ///< The worker's scheduler. Null unless the thread is a worker.
    const TaskFrame* frame;  ///< The innermost running task.
    /// Replaces the default pool while an external thread takes part in a parallel algorithm.
    Scheduler* default_scheduler_override;
    /// Set by the innermost task of a parallel algorithm. The scheduler does not read it.
    const CancellationLink* cancellation_link;
};

/// The calling thread's context.
PTL_API extern PTL_THREAD_LOCAL ThreadContext thread_context;

/// Records, for its lifetime, that the calling thread runs tasks of one scope. The frames of a
/// thread form a linked stack that starts at `thread_context.frame`.
class TaskFrame {
public:
    PTL_INLINE explicit TaskFrame(const TaskScope& scope) noexcept
        : scope_(&scope), outer_frame_(thread_context.frame) {
        thread_context.frame = this;
    }
    PTL_INLINE ~TaskFrame() { thread_context.frame = outer_frame_; }

    TaskFrame(const TaskFrame&) = delete;
    TaskFrame& operator=(const TaskFrame&) = delete;

    const TaskScope& get_scope() const noexcept { return *scope_; }
    /// Returns the frame that this one is nested in, or null for the thread's outermost task.
    const TaskFrame* get_outer_frame() const noexcept { return outer_frame_; }

private:
    const TaskScope* scope_;
    const TaskFrame* outer_frame_;
};

/// Makes all tasks in the calling worker's deque public, and unparks a worker if none is searching.
PTL_API void publish_local_tasks() noexcept;

/// Returns true if the calling thread is running static destructors because its task called `exit`.
/// Those destructors must not wait for other tasks, which may depend on the exiting task.
/// The check unwinds the stack, which takes microseconds.
PTL_API bool is_exiting_from_task() noexcept;

/// Returns true if `is_exiting_from_task` has returned true on this thread. Does not unwind.
PTL_API bool is_known_to_be_exiting() noexcept;

/// Returns true if the calling thread is inside at least `min_depth` nested tasks.
inline bool is_nested_at_least(long min_depth) noexcept {
    for (const TaskFrame* frame = thread_context.frame; frame && min_depth > 0;
         frame = frame->get_outer_frame()) {
        --min_depth;
    }
    return min_depth <= 0;
}

}  // namespace PTL::detail
