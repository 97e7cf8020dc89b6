#pragma once

#include "PTL/gpu/Device.hh"
#include "gpu/Tuning.hh"
#include "gpu/launch/StreamState.hh"
#include "gpu/memory/DeviceAllocator.hh"

#include <array>
#include <atomic>
#include <cstddef>
#include <memory>
#include <span>

namespace PTL::detail {

/// A stream that waits for the application's events, for `from_event`. The wait captures the state
/// of the event, so the application may record the event again as soon as `from_event` returns.
struct EventWaitStream {
    StreamHandle handle = nullptr;
    std::atomic<std::size_t> in_flight_count{0};
};

/// A stream on which a repeatable graph is captured, with the resources that its callables use.
struct CaptureStream {
    StreamHandle handle;
    StreamResources resources;
};

/// The streams on which the module runs work for one device, and the load balancing among them.
///
/// After `create_streams`, any thread may call any function. Selection reads the atomic counters of
/// the streams without a lock and reserves nothing, so two threads may select the same stream.
class StreamPool {
public:
    static constexpr std::size_t kernel_stream_count = gpu_tuning::kernel_stream_count;
    static constexpr std::size_t stream_count = kernel_stream_count + gpu_tuning::copy_stream_count;

    explicit StreamPool(Backend& backend) noexcept : backend_(backend) {}

    /// Creates the streams and their events, and takes their scratch memory from `allocator`. The
    /// calling thread must be bound to the device. If this throws, the next call creates the rest.
    void create_streams(DeviceAllocator& allocator);

    /// Returns the kernel streams, followed by the copy streams.
    std::span<StreamState, stream_count> get_streams() noexcept { return streams_; }
    std::span<StreamState, kernel_stream_count> get_kernel_streams() noexcept {
        return get_streams().first<kernel_stream_count>();
    }

    /// Selects the stream for a launch that must follow `dependency_events`, by the first rule that
    /// applies:
    ///
    /// 1. A stream on which one of the events is the last, and on which no thread is launching.
    ///    Stream order then satisfies that dependency.
    /// 2. While launches are contended, the calling thread's fixed stream, unless that is stalled.
    ///    The driver is then about a third faster than with threads that change streams.
    /// 3. The stream with the lowest `StreamState::compute_selection_cost`.
    StreamState& select_kernel_stream(const CompletionEventVector& dependency_events) noexcept;

    /// Selects the stream for work that blocks its thread. No kernel can delay it there.
    StreamState& select_copy_stream() noexcept;

    EventWaitStream& select_event_wait_stream() noexcept;

    /// Returns a stream for the caller's exclusive use. It is reused once the pointer is destroyed.
    std::shared_ptr<CaptureStream> acquire_capture_stream();

    /// Ends the contended mode of `select_kernel_stream`. The poller calls it when launches pause.
    void clear_launch_contention() noexcept {
        if (is_launch_contended_.load()) is_launch_contended_.store(false);
    }

    /// Returns the item and launch counts of all streams. `bytes_copied` is 0.
    gpu::DeviceCounters sum_counters() const noexcept;

private:
    Backend& backend_;
    std::array<StreamState, stream_count> streams_;
    void* scratch_memory_ = nullptr;  ///< One allocation, divided among the kernel streams.
    std::array<EventWaitStream, gpu_tuning::event_wait_stream_count> event_wait_streams_;
    HandlePool<CaptureStream*> free_capture_streams_;
    alignas(cache_line_bytes) std::atomic<bool> is_launch_contended_{false};
};

}  // namespace PTL::detail
