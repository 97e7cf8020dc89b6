/// \file
/// The number of CPUs that a process should use, and which ones, when it shares a host.
#pragma once

#include "PTL/Host.hh"

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

namespace PTL::detail {

/// The system's limits on the CPU use of the process, and its position among the job's processes.
struct CpuLimits {
    /// Returns the limits that apply to the calling thread. Throws as `local_rank` does.
    static CpuLimits query_limits();

    std::vector<int> allowed_cpus;            ///< The affinity mask.
    std::optional<std::size_t> cgroup_quota;  ///< The cgroup's quota in CPUs, if there is one.
    LocalRank local_rank;  ///< Its `size` is 0 or 1 if the process does not share the host.
    /// The number of CPUs that all local ranks have together, or 0 if the host is not shared.
    std::size_t job_cpu_count = 0;
};

/// A number of CPUs, with a description of the limit that determined it.
struct CpuBudget {
    std::size_t count;
    std::string reason;
};

/// Returns the number of threads that the process can run without oversubscribing its own CPUs or
/// those of other local ranks. It is at least 1.
CpuBudget compute_cpu_budget(const CpuLimits& limits);

/// Returns an index below `limits.allowed_cpus.size()`, which selects the CPU for the process's
/// pinned worker number `worker_index`. Ranks that have the same mask take its CPUs round-robin.
std::size_t get_worker_cpu_index(const CpuLimits& limits, std::size_t worker_index) noexcept;

}  // namespace PTL::detail
