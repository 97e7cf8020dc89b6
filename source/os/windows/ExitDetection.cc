#include "os/ExitDetection.hh"

#include "os/ThreadLocal.hh"

namespace PTL::os {
namespace {

thread_local bool has_called_exit = false;

/// `__wrap_exit` destroys the calling thread's detector before any static destructor runs.
struct ExitDetector {
    ~ExitDetector() { has_called_exit = true; }
};

}  // namespace

void enable_exit_detection() {
    get_thread_local<ExitDetector>();
}

bool is_inside_exit(const void* /*stack_object*/) noexcept {
    return has_called_exit;
}

// MinGW's `exit` does not destroy thread-locals first, so applications are linked with
// --wrap=exit, which redirects their calls here.
// NOLINTBEGIN(bugprone-reserved-identifier, readability-identifier-naming)
extern "C" [[noreturn]] void __real_exit(int status);

extern "C" [[noreturn]] void __wrap_exit(int status) {
    destroy_thread_locals();
    __real_exit(status);
}
// NOLINTEND(bugprone-reserved-identifier, readability-identifier-naming)

}  // namespace PTL::os
