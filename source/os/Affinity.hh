/// \file
/// CPU affinity masks. A mask is represented as a list of CPU numbers in ascending order.
#pragma once

#include "PTL/detail/os/Config.hh"

#include <cstddef>
#include <string>
#include <vector>

namespace PTL::os {

/// Returns the calling thread's affinity mask, which is never empty.
PTL_API std::vector<int> get_thread_affinity();

/// Sets the calling thread's affinity mask to those of `cpus` that the system allows.
/// Throws `std::system_error` if it allows none of them.
PTL_API void set_thread_affinity(const std::vector<int>& cpus);

/// Returns the affinity mask of the main thread (on Windows, of the process), which is never empty.
PTL_API std::vector<int> get_process_affinity();

/// Returns the affinity mask of the launcher that set the environment variable `variable_name`,
/// which is taken to be the nearest ancestor process that started without that variable.
/// Returns an empty list if the mask is unknown, as it always is on Windows.
std::vector<int> get_launcher_affinity(const std::string& variable_name);

/// Returns the number of CPUs in the widest mask that the system would accept from this process.
std::size_t get_available_cpu_count();

}  // namespace PTL::os
