#include "PTL/gpu/Device.hh"

#include "gpu/backend/BackendAccessGuard.hh"
#include "gpu/runtime/DeviceRuntime.hh"
#include "gpu/runtime/GpuRuntime.hh"

#include <cmath>
#include <format>

namespace PTL::gpu {

using detail::GpuRuntime;

const char* name_of(ComputeMode mode) noexcept {
    if (mode == ComputeMode::shared) return "shared";
    return mode == ComputeMode::exclusive ? "exclusive" : "prohibited";
}

std::string describe(const DeviceInfo& device) {
    std::string text = detail::format_device_name(device) + '\n';
    const auto append_row = [&text](const char* label, const auto& value, const char* unit = "") {
        text += std::format("  {:25}{}{}\n", label, value, unit);
    };
    append_row("PCI bus id", device.pci_bus_id);
    append_row("compute capability",
               std::format("{}.{}", device.compute_major, device.compute_minor));
    append_row("compute mode", name_of(device.compute_mode));
    append_row("multiprocessors", device.multiprocessor_count);
    append_row("threads per block", device.max_threads_per_block);
    append_row("warp size", device.warp_size);
    append_row("shared memory per block", device.shared_memory_per_block >> 10, " KiB");
    append_row("memory", device.total_memory >> 20, " MiB");
    append_row("memory bandwidth", std::llround(device.memory_bandwidth / 1e9), " GB/s");
    append_row("integrated", device.integrated ? "yes" : "no");
    return text;
}

int device_count() noexcept {
    int count = 0;
    GpuRuntime::run_if_available(
        [&](GpuRuntime& runtime) { count = runtime.get_backend().get_device_count(); });
    return count;
}

DeviceInfo device_info(int device) {
    return GpuRuntime::Access()->get_device_selector().get_device_info(device);
}

DeviceCounters device_counters(int device) {
    const GpuRuntime::Access runtime;
    runtime->get_device_selector().check_ordinal(device);
    const detail::DeviceRuntime* const device_runtime = runtime->find_device_runtime(device);
    return device_runtime ? device_runtime->get_counters() : DeviceCounters();
}

std::optional<int> device_of(const void* pointer) {
    detail::BackendAccessGuard::throw_if_forked();
    const detail::PointerAttributes attributes = detail::Backend::get_pointer_attributes(pointer);
    if (attributes.memory_type != detail::MemoryType::device) return std::nullopt;
    return attributes.device;
}

void set_device(int device) {
    GpuRuntime::Access()->get_device_selector().set_thread_device(device);
}

int this_device() {
    return GpuRuntime::Access()->get_device_selector().get_or_bind_device();
}

void release_device() noexcept {
    GpuRuntime::run_if_available(
        [](GpuRuntime& runtime) { runtime.get_device_selector().unbind_thread(); });
}

}  // namespace PTL::gpu
