#include "os/CpuCount.hh"

#include "os/Affinity.hh"

#include <windows.h>

#include <vector>

namespace PTL::os {

std::size_t get_physical_core_count() {
    using Record = SYSTEM_LOGICAL_PROCESSOR_INFORMATION_EX;
    DWORD size_bytes = 0;
    GetLogicalProcessorInformationEx(RelationProcessorCore, nullptr, &size_bytes);
    // The system writes one record of variable size for each core.
    std::vector<std::byte> records(size_bytes);
    const auto get_record = [&](DWORD offset) {
        return reinterpret_cast<Record*>(records.data() + offset);
    };
    if (!GetLogicalProcessorInformationEx(RelationProcessorCore, get_record(0), &size_bytes))
        return get_thread_affinity().size();

    std::size_t core_count = 0;
    for (DWORD offset = 0; offset < size_bytes; offset += get_record(offset)->Size) ++core_count;
    return core_count;
}

std::optional<std::size_t> find_cgroup_cpu_quota(const std::string& /*root_directory*/) {
    return std::nullopt;
}

}  // namespace PTL::os
