// How a worker runs the tasks that the scheduler finds for it, and reports them to their groups.
// Each function must be called on the thread that is attached to `worker`.
#pragma once

#include "scheduler/TaskCallbacks.hh"
#include "scheduler/Worker.hh"

namespace PTL::detail {

/// The callbacks to pass to `Scheduler::create`.
extern const TaskCallbacks task_callbacks;

/// Finds and runs tasks. Returns true when the worker has been asked to stop or the pool is closed;
/// call `drain_and_detach` next. Returns false when the worker has parked and released its thread,
/// which must then not access it again.
///
/// `is_resumed` means that the worker is already counted as searching, as after an unpark.
bool run_worker_loop(Worker& worker, bool is_resumed) noexcept;

/// Closes the mailbox and runs the tasks in it, hands the tasks in the deque over to the pool, and
/// detaches the calling thread.
void drain_and_detach(Worker& worker) noexcept;

/// Runs `task`. The completion of a group's task stays in the worker's `CompletionBuffer` until a
/// task of another scope runs, or until `flush_completion_count`.
void run_task(Worker& worker, const TaskEntry& task) noexcept;

void flush_completion_count_slow_path(Worker& worker) noexcept;

/// Reports the buffered completions to their group, which may be destroyed as a result. A worker
/// must call it before it waits, goes idle or runs anything but a task of that group.
inline void flush_completion_count(Worker& worker) noexcept {
    if (worker.get_completion_buffer().find_group()) flush_completion_count_slow_path(worker);
}

}  // namespace PTL::detail
