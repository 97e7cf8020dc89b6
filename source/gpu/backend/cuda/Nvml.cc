#include "gpu/backend/cuda/Nvml.hh"

#include "os/DynamicLibrary.hh"

#include <array>
#include <limits>

namespace PTL::detail {
namespace {

constexpr int nvml_success = 0;

/// The NVML functions that PTL uses. NVML is installed with the driver, so it is loaded at run time
/// and never linked.
struct NvmlApi {
    static constexpr const char* library_name = os::is_windows ? "nvml.dll" : "libnvidia-ml.so.1";

    using Initialize = int();
    using FindDevice = int(const char* bus_id, void** device);
    using GetCpuAffinity = int(void* device, unsigned word_count, unsigned long* mask);

    Initialize* initialize = os::load_function<Initialize>(library_name, "nvmlInit_v2");
    FindDevice* find_device =
        os::load_function<FindDevice>(library_name, "nvmlDeviceGetHandleByPciBusId_v2");
    GetCpuAffinity* get_cpu_affinity =
        os::load_function<GetCpuAffinity>(library_name, "nvmlDeviceGetCpuAffinity");
    bool is_available =
        initialize && find_device && get_cpu_affinity && initialize() == nvml_success;
};

}  // namespace

std::vector<int> query_nvml_cpu_affinity(const std::string& pci_bus_id) {
    constexpr unsigned max_cpu_count = 8192;
    constexpr unsigned bits_per_word = std::numeric_limits<unsigned long>::digits;
    constexpr unsigned word_count = max_cpu_count / bits_per_word;
    static const NvmlApi nvml;

    void* device = nullptr;
    std::array<unsigned long, word_count> mask{};
    if (!nvml.is_available || nvml.find_device(pci_bus_id.c_str(), &device) != nvml_success ||
        nvml.get_cpu_affinity(device, word_count, mask.data()) != nvml_success) {
        return {};
    }
    std::vector<int> cpus;
    for (unsigned cpu = 0; cpu < max_cpu_count; ++cpu) {
        if (((mask[cpu / bits_per_word] >> (cpu % bits_per_word)) & 1U) != 0)
            cpus.push_back(static_cast<int>(cpu));
    }
    return cpus;
}

}  // namespace PTL::detail
