#pragma once

#include "PTL/detail/scheduler/TaskEntry.hh"

namespace PTL::detail {

class Scheduler;

/// Pushes `task` to the calling thread's injection queue in `scheduler`, and acquires such a queue
/// on the thread's first call. If the pool is closed, runs the task on the calling thread instead.
/// If this throws `std::bad_alloc`, the task has been neither queued nor run.
void submit_from_external_thread(Scheduler& scheduler, const TaskEntry& task);

}  // namespace PTL::detail
