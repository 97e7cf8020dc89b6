#pragma once

#include "PTL/detail/gpu/FusedKernelAbi.hh"
#include "gpu/Tuning.hh"
#include "gpu/launch/InFlightQueue.hh"
#include "gpu/launch/StreamResources.hh"
#include "gpu/memory/HandlePool.hh"

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <mutex>

namespace PTL::detail {

/// One CUDA stream of a `StreamPool`, with its submissions, its load and its scratch memory.
///
/// Several threads may launch on a stream concurrently. The atomic fields guide stream selection
/// and polling, so a stale value costs only time. `handle` and the scratch pointers are constant
/// once the device has started. `resource_mutex` protects `resources`.
struct alignas(cache_line_bytes) StreamState {
    /// The size of `partial_results`.
    static constexpr std::size_t partial_results_bytes = std::size_t{256} << 10;
    /// The size of `finished_block_counts`: one counter for each item that a launch can hold.
    static constexpr std::size_t finished_block_counts_bytes =
        FusedKernelParams::entry_capacity_bytes / sizeof(ItemExtent) * sizeof(unsigned);

    /// Estimates the delay of a new launch on this stream, in units of queued submissions.
    std::size_t compute_selection_cost() const noexcept {
        return (is_stalled.load() ? gpu_tuning::stalled_stream_cost : 0) +
               (launching_thread_count.load() * gpu_tuning::launching_thread_cost) +
               in_flight_count.load();
    }

    /// The number of threads inside `Launcher::launch` for this stream.
    std::atomic<std::size_t> launching_thread_count{0};
    /// The number of submissions in `in_flight_queue`. It is incremented just before they are
    /// added.
    std::atomic<std::size_t> in_flight_count{0};
    /// The event that was recorded last. It may dangle, so it is only compared.
    std::atomic<const CompletionEvent*> newest_event{nullptr};
    /// Set by the poller while nothing has completed for `gpu_tuning::stall_threshold`.
    std::atomic<bool> is_stalled{false};

    // This stream's terms of the sums in `gpu::DeviceCounters`.
    std::atomic<std::uint64_t> item_count{0};
    std::atomic<std::uint64_t> launch_count{0};
    std::atomic<std::uint64_t> fused_item_count{0};

    InFlightQueue in_flight_queue;
    HandlePool<EventHandle> free_events;

    StreamHandle handle = nullptr;
    // Device memory for the `FusedKernelParams` fields of the same names, null on a copy stream.
    // The kernels of one stream run one at a time, so they can all use the same memory.
    void* partial_results = nullptr;
    unsigned* finished_block_counts = nullptr;

    /// Held from a callable's first `Context::resource` call until the callable returns. It is
    /// recursive because the callable may submit another item that uses a resource.
    std::recursive_mutex resource_mutex;
    StreamResources resources;
};

}  // namespace PTL::detail
