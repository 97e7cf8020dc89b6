#pragma once

#include "gpu/backend/Backend.hh"
#include "gpu/launch/CompletionEvent.hh"
#include "gpu/memory/HandlePool.hh"

#include <cstddef>

namespace PTL::detail {

/// An object pool for the `CompletionEvent`s of one device. The CUDA event and the result memory
/// return to the pool when the last `CompletionEventPtr` to them is destroyed.
///
/// Any thread that is bound to the device may call it. Each `HandlePool` has its own lock.
class CompletionEventPool {
public:
    explicit CompletionEventPool(Backend& backend) noexcept : backend_(backend) {}

    /// Allocates the first result blocks before any launch needs one, because pinning memory takes
    /// milliseconds.
    void preallocate_result_blocks();

    /// Returns an event to record on `stream_state`, or on an external stream if that is null.
    /// `has_results` says whether the launch needs `CompletionEvent::results`.
    CompletionEventPtr acquire_event(StreamState* stream_state, bool has_results);

private:
    struct PooledCompletionEvent;

    void allocate_result_blocks();
    /// Each stream has its own free list, so that launches on different streams share no lock.
    HandlePool<EventHandle>& get_free_events(StreamState* stream_state) noexcept;

    Backend& backend_;
    HandlePool<EventHandle> free_external_events_;
    HandlePool<std::byte*> free_result_blocks_;
};

}  // namespace PTL::detail
