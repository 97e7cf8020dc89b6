// A build without PTL_USE_HWLOC compiles TopologyStub.cc instead.

#include "host/Topology.hh"

#include <hwloc.h>

#include <algorithm>
#include <map>
#include <memory>

namespace PTL::detail {
namespace {

/// Returns the core index of each CPU, or an empty map if the system does not report its topology.
std::map<int, unsigned> load_core_indices() {
    hwloc_topology_t topology = nullptr;
    if (hwloc_topology_init(&topology) != 0) return {};
    const std::unique_ptr<hwloc_topology, void (*)(hwloc_topology_t)> owner(topology,
                                                                            hwloc_topology_destroy);
    // Without this flag, hwloc binds the thread to each CPU in turn, even outside its mask.
    hwloc_topology_set_flags(topology, HWLOC_TOPOLOGY_FLAG_DONT_CHANGE_BINDING);
    if (hwloc_topology_load(topology) != 0) return {};

    std::map<int, unsigned> core_indices;
    for (hwloc_obj_t cpu = nullptr;
         (cpu = hwloc_get_next_obj_by_type(topology, HWLOC_OBJ_PU, cpu));) {
        if (const auto* core = hwloc_get_ancestor_obj_by_type(topology, HWLOC_OBJ_CORE, cpu))
            core_indices[static_cast<int>(cpu->os_index)] = core->logical_index;
    }
    return core_indices;
}

}  // namespace

std::vector<int> order_by_physical_core(std::vector<int> cpus) {
    // The map is never destroyed, because static destructors may create pools.
    static const auto& core_indices = *new auto(load_core_indices());
    std::map<unsigned, int> cpu_count_by_core;
    std::map<int, int> sibling_index_by_cpu;
    for (const int cpu : cpus) {
        const auto core = core_indices.find(cpu);
        sibling_index_by_cpu[cpu] =
            core == core_indices.end() ? 0 : cpu_count_by_core[core->second]++;
    }
    std::ranges::sort(cpus, {}, [&](int cpu) { return std::pair(sibling_index_by_cpu[cpu], cpu); });
    return cpus;
}

}  // namespace PTL::detail
