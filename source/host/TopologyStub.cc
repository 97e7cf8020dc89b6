// Replaces Topology.cc in a build without PTL_USE_HWLOC. Each CPU counts as a separate core.

#include "host/Topology.hh"

std::vector<int> PTL::detail::order_by_physical_core(std::vector<int> cpus) {
    return cpus;
}
