/// \file
/// An NVTX injection library that records events. NVTX loads it like a profiler, from the path that
/// CTest sets in NVTX_INJECTION64_PATH.
#pragma once

#include <string>
#include <vector>

namespace test {

/// Removes and returns the events since the previous call. A range event is "push", "pop", "start"
/// or "end", followed by " domain:name". The event that names a thread is "thread name".
std::vector<std::string> take_range_events();

}  // namespace test
