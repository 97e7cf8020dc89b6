#include "SystemInfo.hh"

#include "os/Process.hh"
#include "pool/DefaultPoolSize.hh"

#include <PTL/Threading.hh>
#include <PTL/gpu/Binding.hh>

#include <format>

namespace gpu = PTL::gpu;

SystemInfo SystemInfo::query() {
    SystemInfo system_info;
    system_info.host_name = PTL::host_name();
    system_info.host_hash = std::format("{:016x}", PTL::host_hash());
    system_info.cpu_count = PTL::GetNumberOfCores();
    system_info.core_count = PTL::GetNumberOfPhysicalCpus();

    system_info.process_id = PTL::os::get_process_id();
    system_info.local_rank = PTL::local_rank();
    system_info.limits = PTL::detail::CpuLimits::query_limits();
    system_info.pool_size = PTL::detail::compute_default_pool_size();

    for (int device = 0; device < gpu::device_count(); ++device)
        system_info.gpus.push_back(
            {.info = gpu::device_info(device), .nearby_cpus = gpu::cpus_near(device)});
    try {
        system_info.ranking = gpu::rank_devices();
    } catch (const gpu::Error& error) {
        system_info.ranking.reason = error.what();
    }

    system_info.build = {{.name = "version", .version = PTL_INFO_VERSION},
                         {.name = "compiler", .version = PTL_INFO_COMPILER},
                         {.name = "type", .version = PTL_INFO_TYPE},
                         {.name = "cuda", .version = PTL_INFO_CUDA},
                         {.name = "nvtx", .version = PTL_INFO_NVTX},
                         {.name = "hwloc", .version = PTL_INFO_HWLOC},
                         {.name = "tbb", .version = PTL_INFO_TBB}};
    return system_info;
}
