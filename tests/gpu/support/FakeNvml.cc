#include "tests/gpu/support/FakeNvml.hh"

#include <algorithm>
#include <limits>
#include <map>
#include <string>

namespace {

/// The values of `nvmlReturn_t`.
enum Status { success = 0, uninitialized = 1, not_found = 6, driver_not_loaded = 9 };

std::map<std::string, std::vector<int>> cpus_by_bus_id;
bool can_initialize = true;
bool is_initialized = false;

}  // namespace

void test::nvml::set_cpus(const char* pci_bus_id, std::vector<int> cpus) {
    cpus_by_bus_id[pci_bus_id] = std::move(cpus);
}

void test::nvml::inject_init_failure() {
    can_initialize = false;
}

// NOLINTBEGIN(readability-identifier-naming): these are NVML's names.
extern "C" int nvmlInit_v2() {
    is_initialized = can_initialize;
    return is_initialized ? success : driver_not_loaded;
}

extern "C" int nvmlDeviceGetHandleByPciBusId_v2(const char* bus_id, void** device) {
    if (!is_initialized) return uninitialized;
    const auto entry = cpus_by_bus_id.find(bus_id);
    if (entry == cpus_by_bus_id.end()) return not_found;
    *device = &entry->second;
    return success;
}

extern "C" int nvmlDeviceGetCpuAffinity(void* device, unsigned word_count, unsigned long* mask) {
    constexpr int bits_per_word = std::numeric_limits<unsigned long>::digits;
    std::fill_n(mask, word_count, 0);
    for (const int cpu : *static_cast<std::vector<int>*>(device))
        mask[cpu / bits_per_word] |= 1UL << (cpu % bits_per_word);
    return success;
}
// NOLINTEND(readability-identifier-naming)
