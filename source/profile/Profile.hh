/// \file
/// The library's profiling events. Each goes to the NVTX profiler and to the trace file, if they
/// are active. Any thread may call these functions.
#pragma once

#include "PTL/ProfileRange.hh"

#include <cstdint>
#include <string>

namespace PTL::detail {

/// Returns true if an NVTX profiler is attached or `PTL_TRACE` is set. The first call determines
/// the result for the rest of the process.
PTL_API bool is_profiling_enabled() noexcept;

/// Attaches the profiler and opens the trace file now, on the calling thread.
/// Throws `std::system_error` if the trace file cannot be written.
PTL_API void start_profiling();

/// Names the calling thread in the profile and the trace.
PTL_API void set_profiler_thread_name(const std::string& name) noexcept;

/// Begins a nested range, like `ProfileRange`. `attributes` is an `nvtxEventAttributes_t` or null.
PTL_API void push_range(const void* attributes) noexcept;
/// Ends the calling thread's innermost range.
PTL_API void pop_range() noexcept;

/// Begins a range that any thread may end, and returns its NVTX id. `owner` identifies the range in
/// the trace, so it must differ from the `owner` of every other open range.
PTL_API std::uint64_t start_async_range(const char* name, const void* owner) noexcept;
/// Ends the range for which `start_async_range(name, owner)` returned `range_id`.
PTL_API void end_async_range(const char* name, const void* owner, std::uint64_t range_id) noexcept;

}  // namespace PTL::detail
