// The tests' controls of a shared library that has NVML's file name and knows the simulated
// devices.
#pragma once

#include <vector>

namespace test::nvml {

/// Registers the device at `pci_bus_id`, with `cpus` as its CPU affinity.
void set_cpus(const char* pci_bus_id, std::vector<int> cpus);
/// Makes `nvmlInit_v2` fail.
void inject_init_failure();

}  // namespace test::nvml
