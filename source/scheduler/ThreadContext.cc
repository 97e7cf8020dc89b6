#include "PTL/detail/scheduler/ThreadContext.hh"

#include "os/ExitDetection.hh"
#include "os/Fork.hh"

namespace PTL::detail {
namespace {

thread_local bool has_task_called_exit = false;

// If a task forks, the only thread of the child process must not be taken for a worker.
[[maybe_unused]] const bool is_fork_handler_registered =
    (os::register_fork_child_handler([] { thread_context = {}; }), true);

}  // namespace

PTL_THREAD_LOCAL ThreadContext thread_context{};

bool is_exiting_from_task() noexcept {
    const TaskFrame* const frame = thread_context.frame;
    if (frame && !has_task_called_exit) has_task_called_exit = os::is_inside_exit(frame);
    return has_task_called_exit;
}

bool is_known_to_be_exiting() noexcept {
    return has_task_called_exit;
}

}  // namespace PTL::detail
