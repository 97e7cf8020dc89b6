#include "gpu/runtime/GpuRuntime.hh"

#include "PTL/ThreadPool.hh"
#include "gpu/backend/DeviceGuard.hh"
#include "gpu/launch/WorkItemError.hh"

#include <cstddef>
#include <cstdlib>
#include <exception>
#include <utility>

namespace PTL::detail {

GpuRuntime::GpuRuntime(Backend& backend)
    : backend_(backend),
      device_selector_(backend),
      pinned_allocator_(backend),
      started_device_runtimes_(static_cast<std::size_t>(backend.get_device_count())) {}

GpuRuntime& GpuRuntime::get_instance() {
    // It is never destroyed, because the destructors of statics may still release buffers.
    static auto* const runtime = new GpuRuntime(Backend::get_instance());
    return *runtime;
}

DeviceRuntime* GpuRuntime::find_device_runtime(int device) const noexcept {
    PTL_ASSERT(device >= 0 && std::cmp_less(device, started_device_runtimes_.size()));
    return started_device_runtimes_[static_cast<std::size_t>(device)].load();
}

DeviceRuntime& GpuRuntime::get_device_runtime(int device) {
    DeviceRuntime* const device_runtime = find_device_runtime(device);
    return device_runtime ? *device_runtime : start_device_runtime(device);
}

DeviceRuntime& GpuRuntime::get_device_runtime_for_item(std::string_view item_name, int device) {
    try {
        return get_device_runtime(device);
    } catch (const gpu::Error&) {
        std::rethrow_exception(make_work_item_error(item_name, device, std::current_exception()));
    }
}

DeviceRuntime& GpuRuntime::start_device_runtime(int device) {
    const LockGuard lock(start_mutex_);
    if (DeviceRuntime* const started = find_device_runtime(device)) return *started;
    const DeviceGuard device_guard(backend_, device);
    DeviceRuntime& device_runtime =
        created_device_runtimes_.try_emplace(device, backend_, device, registry_).first->second;
    device_runtime.start();
    started_device_runtimes_[static_cast<std::size_t>(device)].store(&device_runtime);
    // Exit handlers run in reverse order, so this one runs before CUDA destroys the new context.
    static_cast<void>(std::atexit([] {
        if (!BackendAccessGuard::is_forked_child()) get_instance().shut_down();
    }));
    return device_runtime;
}

/// Runs at exit, once for each started device. The later calls find nothing to do.
void GpuRuntime::shut_down() noexcept {
    // 1. Drain the default pool, whose tasks may still submit GPU work.
    stop_default_pool();
    // 2. Wait for the pending submissions, unless they could be waiting for the exiting thread.
    if (!is_exiting_from_task() && !BackendAccessGuard::is_held_by_current_thread()) {
        for (const auto& pending : registry_.list_pending_submissions())
            pending.submission->wait_if_unblocked(*pending.first_item);
    }
    // 3. Reject new calls, and wait for those in progress.
    BackendAccessGuard::close_and_wait();
    // 4. Let each poller complete the work that is still in flight, and join it.
    for (const std::atomic<DeviceRuntime*>& slot : started_device_runtimes_) {
        if (DeviceRuntime* const device_runtime = slot.load()) device_runtime->get_poller().stop();
    }
}

}  // namespace PTL::detail
