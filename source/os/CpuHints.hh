/// \file
/// Pause and prefetch instructions.
#pragma once

#include "PTL/detail/os/Config.hh"

#include <cstddef>
#include <cstdint>

namespace PTL::os {

/// Executes the instruction that is recommended inside a spin loop.
inline void relax_cpu() noexcept {
#if defined(__x86_64__) || defined(__i386__)
    __builtin_ia32_pause();
#elif defined(__aarch64__)
    __asm__ volatile("isb");
#endif
}

/// Prefetches the cache line at `address` for reading. The address need not be valid.
inline void prefetch(const void* address) noexcept {
    __builtin_prefetch(address);
}

/// Prefetches the cache line at `address` in the exclusive state. The address need not be valid.
inline void prefetch_for_write(const void* address) noexcept {
#ifdef __x86_64__
    // The builtin would request a shared copy, unless the build targets a recent processor.
    __asm__ volatile("prefetchw (%0)" : : "r"(address));
#else
    __builtin_prefetch(address, 1);
#endif
}

/// Prefetches, in the exclusive state, every cache line of the `size_bytes` bytes at `address`.
inline void prefetch_for_write(const void* address, std::size_t size_bytes) noexcept {
    const auto begin = reinterpret_cast<std::uintptr_t>(address);
    for (std::uintptr_t line = begin - (begin % detail::cache_line_bytes);
         line < begin + size_bytes; line += detail::cache_line_bytes) {
        // NOLINTNEXTLINE(performance-no-int-to-ptr)
        prefetch_for_write(reinterpret_cast<const void*>(line));
    }
}

}  // namespace PTL::os
