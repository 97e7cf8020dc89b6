#include "gpu/launch/StreamPool.hh"

#include "support/ThreadSharded.hh"

#include <algorithm>
#include <cstdint>

namespace PTL::detail {

void StreamPool::create_streams(DeviceAllocator& allocator) {
    // Scratch memory is allocated now, so that reductions still work when buffers fill the device.
    constexpr std::size_t padded_counts_bytes = 1024;
    static_assert(StreamState::finished_block_counts_bytes <= padded_counts_bytes);
    constexpr std::size_t bytes_per_stream =
        StreamState::partial_results_bytes + padded_counts_bytes;
    if (!scratch_memory_)
        scratch_memory_ = allocator.try_allocate(kernel_stream_count * bytes_per_stream);
    if (!scratch_memory_) throw allocator.make_out_of_memory_error();

    for (std::size_t i = 0; i < stream_count; ++i) {
        StreamState& stream = streams_[i];
        if (!stream.handle) stream.handle = backend_.create_stream();
        if (i >= kernel_stream_count) continue;
        while (stream.free_events.get_free_count() < gpu_tuning::initial_events_per_stream)
            stream.free_events.release(backend_.create_event());
        std::byte* const memory = static_cast<std::byte*>(scratch_memory_) + (i * bytes_per_stream);
        stream.partial_results = memory;
        stream.finished_block_counts =
            reinterpret_cast<unsigned*>(memory + StreamState::partial_results_bytes);
        backend_.memset_async(stream.finished_block_counts,
                              StreamState::finished_block_counts_bytes, stream.handle);
    }
    for (EventWaitStream& stream : event_wait_streams_) {
        if (!stream.handle) stream.handle = backend_.create_nonblocking_stream();
    }
}

StreamState& StreamPool::select_kernel_stream(
    const CompletionEventVector& dependency_events) noexcept {
    // An event may belong to another device or to a copy stream, hence the search.
    for (const CompletionEventPtr& event : dependency_events) {
        for (StreamState& stream : get_kernel_streams()) {
            if (event->stream_state == &stream && stream.newest_event.load() == event.get() &&
                stream.launching_thread_count.load() == 0) {
                return stream;
            }
        }
    }
    StreamState& thread_stream = streams_[get_thread_shard_index() % kernel_stream_count];
    if (is_launch_contended_.load() && !thread_stream.is_stalled.load()) return thread_stream;

    int launching_stream_count = 0;
    StreamState* best_stream = nullptr;
    std::size_t min_cost = SIZE_MAX;
    for (std::size_t i = 0; i < kernel_stream_count && min_cost != 0; ++i) {
        launching_stream_count += streams_[i].launching_thread_count.load() != 0 ? 1 : 0;
        if (const std::size_t cost = streams_[i].compute_selection_cost(); cost < min_cost) {
            min_cost = cost;
            best_stream = &streams_[i];
        }
    }
    if (launching_stream_count >= gpu_tuning::min_contended_stream_count &&
        !is_launch_contended_.load()) {
        is_launch_contended_.store(true);
    }
    return *best_stream;
}

StreamState& StreamPool::select_copy_stream() noexcept {
    return *std::ranges::min_element(get_streams().subspan<kernel_stream_count>(), {},
                                     &StreamState::compute_selection_cost);
}

EventWaitStream& StreamPool::select_event_wait_stream() noexcept {
    return *std::ranges::min_element(event_wait_streams_, {}, [](const EventWaitStream& stream) {
        return stream.in_flight_count.load();
    });
}

std::shared_ptr<CaptureStream> StreamPool::acquire_capture_stream() {
    CaptureStream* stream = free_capture_streams_.try_acquire();
    if (!stream) {
        stream = new CaptureStream{.handle = backend_.create_nonblocking_stream(), .resources = {}};
    }
    return {stream, [this](CaptureStream* unused) { free_capture_streams_.release(unused); }};
}

gpu::DeviceCounters StreamPool::sum_counters() const noexcept {
    gpu::DeviceCounters counters;
    for (const StreamState& stream : streams_) {
        counters.items += stream.item_count.load();
        counters.launches += stream.launch_count.load();
        counters.fused_items += stream.fused_item_count.load();
    }
    return counters;
}

}  // namespace PTL::detail
