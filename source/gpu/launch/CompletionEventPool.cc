#include "gpu/launch/CompletionEventPool.hh"

#include "PTL/detail/support/SmallObjectAllocator.hh"
#include "PTL/gpu/Error.hh"
#include "gpu/Tuning.hh"
#include "gpu/launch/StreamState.hh"

#include <format>
#include <memory>

namespace PTL::detail {

struct CompletionEventPool::PooledCompletionEvent : CompletionEvent {
    explicit PooledCompletionEvent(CompletionEventPool& owner) noexcept : pool(owner) {}
    ~PooledCompletionEvent() {
        if (handle) pool.get_free_events(stream_state).release(handle);
        if (results) pool.free_result_blocks_.release(results);
    }

    PooledCompletionEvent(const PooledCompletionEvent&) = delete;
    PooledCompletionEvent& operator=(const PooledCompletionEvent&) = delete;

    CompletionEventPool& pool;
};

void CompletionEventPool::preallocate_result_blocks() {
    if (free_result_blocks_.get_free_count() == 0) allocate_result_blocks();
}

CompletionEventPtr CompletionEventPool::acquire_event(StreamState* stream_state, bool has_results) {
    auto event = std::allocate_shared<PooledCompletionEvent>(
        SmallObjectStlAllocator<PooledCompletionEvent>(), *this);
    event->stream_state = stream_state;
    while (has_results && !event->results) {
        event->results = free_result_blocks_.try_acquire();
        if (!event->results) allocate_result_blocks();
    }
    event->handle = get_free_events(stream_state).try_acquire();
    if (!event->handle) event->handle = backend_.create_event();
    return event;
}

void CompletionEventPool::allocate_result_blocks() {
    constexpr std::size_t block_count = gpu_tuning::result_blocks_per_allocation;
    constexpr std::size_t block_bytes = CompletionEvent::max_launch_result_bytes;
    auto* const memory =
        static_cast<std::byte*>(backend_.try_allocate_pinned(block_count * block_bytes));
    if (!memory) {
        throw gpu::Error(std::format("out of pinned host memory for {} bytes of reduction results",
                                     block_count * block_bytes));
    }
    for (std::size_t i = 0; i < block_count; ++i)
        free_result_blocks_.release(memory + (i * block_bytes));
}

HandlePool<EventHandle>& CompletionEventPool::get_free_events(StreamState* stream_state) noexcept {
    return stream_state ? stream_state->free_events : free_external_events_;
}

}  // namespace PTL::detail
