#pragma once

#include "PTL/detail/scheduler/TaskEntry.hh"

namespace PTL::detail {

/// The operations that the scheduler needs from the layer above it, which defines groups and
/// futures. tasks/WorkerLoop.hh has the instance that all pools use.
struct TaskCallbacks {
    /// Runs `task` on the calling thread and reports its completion. Called only in a closed pool.
    void (*run_on_caller)(const TaskEntry& task) noexcept;

    /// Tells `group` that a thief is moving several of its tasks to the thief's own deque. Called
    /// under the victim's deque lock, before the tasks leave that deque.
    void (*on_batch_steal)(TaskScope& group) noexcept;
};

}  // namespace PTL::detail
