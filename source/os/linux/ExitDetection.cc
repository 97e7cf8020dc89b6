#include "os/ExitDetection.hh"

#include "os/Thread.hh"

#include <dlfcn.h>
#include <unwind.h>

#include <cstdlib>

namespace PTL::os {
namespace {

/// Makes `dlclose` keep the module that contains this code loaded. The library's threads and exit
/// handlers may still run after the application has closed that module.
void prevent_module_unload() noexcept {
    Dl_info module{};
    if (dladdr(reinterpret_cast<void*>(&prevent_module_unload), &module) == 0) return;
    // The call fails for the main executable, which is never unloaded. `dlerror` clears that error,
    // so that the application does not see it.
    if (!dlopen(module.dli_fname, RTLD_LAZY | RTLD_NOLOAD | RTLD_NODELETE)) dlerror();
}

[[maybe_unused]] const bool is_unload_prevented = (prevent_module_unload(), true);

struct UnwindSearch {
    /// The search stops at the first frame above this address.
    std::uintptr_t max_frame_address;
    bool has_found_exit;
};

_Unwind_Reason_Code inspect_frame(_Unwind_Context* frame, void* argument) {
    UnwindSearch& search = *static_cast<UnwindSearch*>(argument);
    search.has_found_exit =
        _Unwind_GetRegionStart(frame) == reinterpret_cast<std::uintptr_t>(&std::exit);
    const bool is_done = search.has_found_exit || _Unwind_GetCFA(frame) > search.max_frame_address;
    return is_done ? _URC_END_OF_STACK : _URC_NO_REASON;
}

}  // namespace

void enable_exit_detection() {}

// The only notification of `exit` is the destructor of a `thread_local`, whose registration can
// deadlock (see ThreadLocal.hh). So this function searches the call stack for a frame of `exit`.
bool is_inside_exit(const void* stack_object) noexcept {
    UnwindSearch search{
        .max_frame_address = get_stack_position(stack_object, get_asan_fake_stack()),
        .has_found_exit = false};
    _Unwind_Backtrace(inspect_frame, &search);
    return search.has_found_exit;
}

}  // namespace PTL::os
