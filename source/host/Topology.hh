/// \file
/// The mapping of CPUs (hardware threads) to physical cores.
#pragma once

#include <vector>

namespace PTL::detail {

/// Returns `cpus` reordered so that one CPU of every physical core precedes the second CPU of any
/// core, and so on. In a build without hwloc, returns `cpus` unchanged.
std::vector<int> order_by_physical_core(std::vector<int> cpus);

}  // namespace PTL::detail
