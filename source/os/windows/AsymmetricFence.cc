#include "os/AsymmetricFence.hh"

#include <windows.h>

namespace PTL::os {

bool enable_heavy_fence() noexcept {
    // In Wine 8, `FlushProcessWriteBuffers` returns without a fence, which could run a task twice.
    return GetProcAddress(GetModuleHandleW(L"ntdll.dll"), "wine_get_version") == nullptr;
}

void heavy_fence() noexcept {
    FlushProcessWriteBuffers();
}

}  // namespace PTL::os
