#include "PTL/gpu/Binding.hh"

#include "PTL/ThreadPool.hh"
#include "gpu/backend/cuda/Nvml.hh"
#include "gpu/runtime/GpuRuntime.hh"
#include "os/Affinity.hh"
#include "os/ThreadLocal.hh"

#include <algorithm>
#include <iterator>
#include <utility>

namespace PTL::gpu {
namespace {

using detail::GpuRuntime;

/// True while the thread's `SavedAffinity` is valid. The flag is separate and trivially
/// destructible, because the destructor of a static object may call `unpin` after the thread's
/// `SavedAffinity` has been destroyed.
thread_local bool is_pinned = false;

/// What `unpin` needs to undo `pin_near`.
struct SavedAffinity {
    ~SavedAffinity() { is_pinned = false; }

    std::vector<int> original_cpus;
    std::vector<int> pinned_cpus;
};

void check_ordinal(int device) {
    GpuRuntime::Access()->get_device_selector().check_ordinal(device);
}

}  // namespace

void bind_workers(ThreadPool& pool, const std::vector<int>& devices, Cpus cpus) {
    if (devices.empty())
        throw Error("PTL: bind_workers was given no devices; pass at least one ordinal");
    // Create every context first, so that an unusable device throws before any worker is rebound.
    for (const int device : devices) check_ordinal(device);
    for (const int device : devices) const ScopedDevice scoped_device(device);

    detail::set_worker_binding_hook(pool, [devices, cpus](std::size_t worker_index) {
        const int device = devices[worker_index % devices.size()];
        set_device(device);
        if (cpus == Cpus::near_device) {
            pin_near(device);
        } else {
            unpin();  // An earlier call may have pinned the worker near another device.
        }
    });
}

ScopedDevice::ScopedDevice(int device) {
    const GpuRuntime::Access runtime;
    previous_context_ = runtime->get_backend().get_current_context();
    runtime->get_device_selector().bind_thread(device);
}

ScopedDevice::~ScopedDevice() {
    GpuRuntime::run_if_available([this](GpuRuntime& runtime) {
        runtime.get_backend().set_current_context(previous_context_);
    });
}

std::vector<int> cpus_near(int device) {
    return detail::query_nvml_cpu_affinity(device_info(device).pci_bus_id);
}

bool pin_near(int device) {
    check_ordinal(device);
    unpin();  // Before the query, because NVML may omit CPUs outside the thread's current affinity.
    const std::vector<int> original_cpus = os::get_thread_affinity();
    std::vector<int> pinned_cpus;
    std::ranges::set_intersection(original_cpus, cpus_near(device),
                                  std::back_inserter(pinned_cpus));
    if (pinned_cpus.empty()) return false;
    os::set_thread_affinity(pinned_cpus);
    auto& saved_affinity = os::get_thread_local<SavedAffinity>();
    saved_affinity.original_cpus = original_cpus;
    saved_affinity.pinned_cpus = pinned_cpus;
    is_pinned = true;
    return true;
}

void unpin() {
    if (!std::exchange(is_pinned, false)) return;
    const auto& saved_affinity = os::get_thread_local<SavedAffinity>();
    // If other code has changed the affinity since `pin_near`, its setting takes precedence.
    if (saved_affinity.pinned_cpus == os::get_thread_affinity())
        os::set_thread_affinity(saved_affinity.original_cpus);
}

}  // namespace PTL::gpu
