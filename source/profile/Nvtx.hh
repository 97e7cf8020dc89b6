/// \file
/// Ranges in the NVTX domain "PTL". Any thread may call these functions. In a build without
/// PTL_USE_NVTX they do nothing.
#pragma once

#include "PTL/detail/os/Config.hh"

#include <cstdint>

namespace PTL::detail::nvtx {

/// Loads the profiler's injection library now, if there is one. Otherwise the first call of any
/// other function loads it.
PTL_API void attach_profiler() noexcept;

/// Returns true if a profiler receives NVTX events.
bool is_attached() noexcept;

/// Names the calling thread in the profile.
void set_thread_name(const char* name) noexcept;

/// Begins a nested range on the calling thread.
void push_range(const char* name) noexcept;
/// Begins a nested range that `attributes`, an `nvtxEventAttributes_t` or null, describes.
/// Returns the range's message, or null if that is not an ASCII string.
const char* push_with_attributes(const void* attributes) noexcept;
/// Ends the calling thread's innermost range.
void pop_range() noexcept;

/// Begins a range that any thread may end, and returns its id.
std::uint64_t start_range(const char* name) noexcept;
/// Ends the range for which `start_range` returned `range_id`.
void end_range(std::uint64_t range_id) noexcept;

}  // namespace PTL::detail::nvtx
