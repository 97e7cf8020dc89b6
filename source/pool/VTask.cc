#include "PTL/VTask.hh"

#include "PTL/detail/tasks/TaskState.hh"

namespace PTL::inline v4 {

void VTask::enqueue(detail::Scheduler& scheduler, const std::shared_ptr<VTask>& self) {
    detail::make_task_state([self] { (*self)(); })->schedule_task(scheduler);
}

}  // namespace PTL::inline v4
