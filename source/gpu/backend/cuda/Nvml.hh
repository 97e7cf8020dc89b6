#pragma once

#include <string>
#include <vector>

namespace PTL::detail {

/// Returns the CPUs that NVML reports as local to the device at `pci_bus_id`, in ascending order.
/// Returns an empty vector if NVML is not installed, fails to initialize or does not know the
/// device. The parameter is a bus id because NVML and CUDA number the devices differently.
std::vector<int> query_nvml_cpu_affinity(const std::string& pci_bus_id);

}  // namespace PTL::detail
