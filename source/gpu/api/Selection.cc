#include "PTL/gpu/Selection.hh"

#include "gpu/runtime/GpuRuntime.hh"

namespace PTL::gpu {

using detail::GpuRuntime;

int select_device(const Requirements& requirements) {
    return GpuRuntime::Access()->get_device_selector().select_device(requirements);
}

std::optional<int> try_select_device(const Requirements& requirements,
                                     std::string* error_message) noexcept {
    try {
        return select_device(requirements);
    } catch (const std::exception& error) {
        if (error_message) *error_message = error.what();
        return std::nullopt;
    }
}

void forget_selection() noexcept {
    GpuRuntime::run_if_available(
        [](GpuRuntime& runtime) { runtime.get_device_selector().forget_selection(); });
}

DeviceRanking rank_devices(const Requirements& requirements) {
    return GpuRuntime::Access()->get_device_selector().compute_ranking(requirements);
}

}  // namespace PTL::gpu
