#pragma once

#include "PTL/detail/os/Mutex.hh"
#include "gpu/backend/BackendAccessGuard.hh"
#include "gpu/device/DeviceSelector.hh"
#include "gpu/launch/SubmissionRegistry.hh"
#include "gpu/memory/DeferredReclaimer.hh"
#include "gpu/memory/PinnedAllocator.hh"
#include "gpu/runtime/DeviceRuntime.hh"

#include <atomic>
#include <map>
#include <string_view>
#include <vector>

namespace PTL::detail {

/// The process-wide state of the GPU module: a singleton that the first `Access` creates. It starts
/// a `DeviceRuntime` for each device on first use, and drains them at exit. It is never destroyed.
///
/// Any thread may call any function through an `Access`. `start_mutex_` serializes the start of the
/// devices. Looking up a started device takes no lock.
class GpuRuntime {
public:
    /// A pointer to the runtime that holds a `BackendAccessGuard`. The constructor throws a
    /// `gpu::Error` with the reason if no device can be used.
    class Access {
    public:
        GpuRuntime* operator->() const noexcept { return &runtime_; }

    private:
        BackendAccessGuard guard_;
        GpuRuntime& runtime_ = get_instance();
    };

    /// Calls `fn(runtime)` under a `BackendAccessGuard`. Does nothing if there is no device, if the
    /// process is exiting, or in a forked child.
    template <class Fn>
    static void run_if_available(Fn fn) {
        BackendAccessGuard::run_if_available([&] { fn(get_instance()); });
    }

    Backend& get_backend() const noexcept { return backend_; }
    DeviceSelector& get_device_selector() noexcept { return device_selector_; }
    PinnedAllocator& get_pinned_allocator() noexcept { return pinned_allocator_; }
    DeferredReclaimer& get_reclaimer() noexcept { return reclaimer_; }
    SubmissionRegistry& get_registry() noexcept { return registry_; }

    /// Returns the runtime of `device`. The first call creates its context, streams and poller.
    DeviceRuntime& get_device_runtime(int device);

    /// Calls `get_device_runtime`, and reports an error as a failure of the work item `item_name`.
    DeviceRuntime& get_device_runtime_for_item(std::string_view item_name, int device);

    /// Returns the runtime of `device`, or null if it has not been started.
    DeviceRuntime* find_device_runtime(int device) const noexcept;

private:
    explicit GpuRuntime(Backend& backend);
    /// The first call must be made under a `BackendAccessGuard`.
    static GpuRuntime& get_instance();

    DeviceRuntime& start_device_runtime(int device) PTL_EXCLUDES(start_mutex_);
    void shut_down() noexcept;

    Backend& backend_;
    DeviceSelector device_selector_;
    alignas(cache_line_bytes) PinnedAllocator pinned_allocator_;
    alignas(cache_line_bytes) DeferredReclaimer reclaimer_;
    SubmissionRegistry registry_{reclaimer_};

    Mutex start_mutex_;
    /// By device ordinal. It includes those whose `start` has thrown, so that it can be retried.
    std::map<int, DeviceRuntime> created_device_runtimes_ PTL_GUARDED_BY(start_mutex_);
    /// By device ordinal. An element is null until `DeviceRuntime::start` has succeeded.
    std::vector<std::atomic<DeviceRuntime*>> started_device_runtimes_;
};

}  // namespace PTL::detail
