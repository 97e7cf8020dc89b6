/// \file
/// The number of physical cores, and the CPU quota of the process.
#pragma once

#include <cstddef>
#include <optional>
#include <string>

namespace PTL::os {

/// Returns the number of physical cores of the host, regardless of affinity. Falls back to the size
/// of the calling thread's affinity mask if the system does not report its topology.
std::size_t get_physical_core_count();

/// Returns the smallest CPU quota of the process's cgroup (version 1 or 2) and its ancestors, in
/// CPUs and rounded up. Returns `std::nullopt` if there is no quota.
/// `root_directory` is prepended to every path, so that tests can supply a fake file system.
std::optional<std::size_t> find_cgroup_cpu_quota(const std::string& root_directory = "");

}  // namespace PTL::os
