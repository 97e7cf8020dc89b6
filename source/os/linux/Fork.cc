#include "os/Fork.hh"

#include <pthread.h>
#include <unistd.h>

namespace PTL::os {
namespace {

std::atomic<unsigned> fork_generation{0};
/// The process in which `update_fork_generation` last ran, or 0 before its first call.
std::atomic<pid_t> last_process_id{0};

[[maybe_unused]] const bool is_fork_handler_registered =
    (update_fork_generation(), register_fork_child_handler(update_fork_generation), true);

}  // namespace

unsigned get_fork_generation() noexcept {
    return fork_generation.load();
}

void update_fork_generation() noexcept {
    const pid_t process_id = getpid();
    const pid_t previous_process_id = last_process_id.exchange(process_id);
    if (previous_process_id != 0 && previous_process_id != process_id) ++fork_generation;
}

void register_fork_child_handler(void (*handler)()) noexcept {
    pthread_atfork(nullptr, nullptr, handler);
}

}  // namespace PTL::os
