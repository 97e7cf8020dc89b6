#include "os/ThreadLocalRegistry.hh"

#include <windows.h>

#include <system_error>

namespace PTL::os {
namespace {

DWORD allocate_registry_slot() {
    const DWORD slot = TlsAlloc();
    if (slot == TLS_OUT_OF_INDEXES) {
        throw std::system_error(static_cast<int>(GetLastError()), std::system_category(),
                                "PTL: TlsAlloc failed");
    }
    return slot;
}

DWORD get_registry_slot() {
    static const DWORD slot = allocate_registry_slot();
    return slot;
}

ThreadLocalRegistry* find_current_registry() {
    return static_cast<ThreadLocalRegistry*>(TlsGetValue(get_registry_slot()));
}

void NTAPI destroy_registry_at_thread_exit(void* /*module*/, DWORD reason, void* /*reserved*/) {
    if (reason != DLL_THREAD_DETACH) return;
    delete find_current_registry();
    TlsSetValue(get_registry_slot(), nullptr);
}

// The loader calls TLS callbacks in the order of their section names. This one must precede the
// runtime's in .CRT$XLD, which frees the storage of the thread's `thread_local` variables. With
// GCC's win32 thread model, a later access to such a variable is a use after free, so the
// destructor of a pthread key would run too late.
[[gnu::used, gnu::section(".CRT$XLB")]] constexpr auto thread_exit_callback =
    destroy_registry_at_thread_exit;

}  // namespace

ThreadLocalRegistry& get_current_registry() {
    if (!find_current_registry()) {
        TlsSetValue(get_registry_slot(),
                    detail::retry_on_bad_alloc([] { return new ThreadLocalRegistry; }));
    }
    return *find_current_registry();
}

}  // namespace PTL::os
