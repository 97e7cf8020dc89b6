#pragma once

#include "gpu/fusion/LaunchCoalescer.hh"
#include "gpu/launch/CompletionEventPool.hh"
#include "gpu/launch/CompletionPoller.hh"
#include "gpu/launch/Launcher.hh"
#include "gpu/launch/StreamPool.hh"
#include "gpu/memory/DeviceAllocator.hh"
#include "gpu/memory/StagedCopier.hh"
#include "gpu/memory/StagingPool.hh"

#include <atomic>
#include <cstddef>
#include <cstdint>

namespace PTL::detail {

/// Owns, connects and starts the components for one device. It is never destroyed.
///
/// After `start`, any thread may call any function. Each component does its own locking.
class DeviceRuntime {
public:
    /// The calling thread must be bound to `device`.
    DeviceRuntime(Backend& backend, int device, SubmissionRegistry& registry);

    /// Creates the streams and the poller thread. The calling thread must be bound to the device.
    /// If this throws, the next call continues with the step that failed.
    void start();

    int get_device() const noexcept { return launcher_.get_device(); }
    Backend& get_backend() const noexcept { return launcher_.get_backend(); }
    DeviceAllocator& get_allocator() noexcept { return allocator_; }
    StagingPool& get_staging_pool() noexcept { return staging_pool_; }
    StagedCopier& get_staged_copier() noexcept { return staged_copier_; }
    CompletionEventPool& get_event_pool() noexcept { return event_pool_; }
    StreamPool& get_stream_pool() noexcept { return stream_pool_; }
    CompletionPoller& get_poller() noexcept { return poller_; }
    Launcher& get_launcher() noexcept { return launcher_; }
    LaunchCoalescer& get_coalescer() noexcept { return coalescer_; }

    gpu::DeviceCounters get_counters() const noexcept;
    void add_copied_bytes(std::size_t size_bytes) noexcept { copied_bytes_ += size_bytes; }

private:
    DeviceAllocator allocator_;
    StagingPool staging_pool_;
    StagedCopier staged_copier_;
    CompletionEventPool event_pool_;
    StreamPool stream_pool_;
    CompletionPoller poller_;
    Launcher launcher_;
    LaunchCoalescer coalescer_;
    alignas(cache_line_bytes) std::atomic<std::uint64_t> copied_bytes_{0};
};

}  // namespace PTL::detail
