// The data that ptl-info reports.
#pragma once

#include <PTL/gpu/Selection.hh>

#include "host/CpuBudget.hh"

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

struct SystemInfo {
    /// Queries the host, the process and the devices, without creating a CUDA context. Throws if an
    /// environment variable for the pool size or the local rank is malformed.
    static SystemInfo query();

    struct Gpu {
        PTL::gpu::DeviceInfo info;
        std::vector<int> nearby_cpus;
    };

    struct BuildComponent {
        const char* name;
        std::string version;  ///< Empty if the build omits the component.
    };

    std::string host_name;
    std::string host_hash;  ///< Hexadecimal, because some JSON parsers round 64-bit integers.
    unsigned cpu_count = 0;
    unsigned core_count = 0;

    std::int64_t process_id = 0;
    std::optional<PTL::LocalRank> local_rank;
    PTL::detail::CpuLimits limits;
    PTL::detail::CpuBudget pool_size;

    std::vector<Gpu> gpus;
    /// If there is no device, or `CUDA_DEVICE` is malformed, `ranking.reason` has the error
    /// message.
    PTL::gpu::DeviceRanking ranking;

    std::vector<BuildComponent> build;
};
