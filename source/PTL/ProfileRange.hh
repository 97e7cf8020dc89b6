/// \file
/// User-defined ranges for profilers.
#pragma once

#include "PTL/detail/os/Config.hh"

#include <string>

namespace PTL {
inline namespace v4 {

/// Records a scope as a range, in the NVTX domain "PTL" and in the file that `PTL_TRACE` names.
///
/// \code
/// PTL::ProfileRange range("load the mesh");
/// \endcode
///
/// It never waits for a GPU, and does nothing unless a profiler or the trace is active. It must be
/// destroyed on the thread that created it. See docs/profiling.md.
class PTL_API ProfileRange {
public:
    /// Begins a range called `name`, which is copied. Null is treated as an empty name.
    explicit ProfileRange(const char* name) noexcept;
    /// Begins a range called `name`, which is copied.
    explicit ProfileRange(const std::string& name) noexcept : ProfileRange(name.c_str()) {}
    /// Ends the range.
    ~ProfileRange();

    /// A range cannot be copied.
    ProfileRange(const ProfileRange&) = delete;
    /// A range cannot be assigned.
    ProfileRange& operator=(const ProfileRange&) = delete;
};

}  // namespace v4
}  // namespace PTL
