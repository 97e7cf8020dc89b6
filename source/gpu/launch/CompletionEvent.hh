#pragma once

#include "PTL/detail/os/AllocationRetry.hh"
#include "PTL/detail/os/Assert.hh"
#include "gpu/backend/Backend.hh"

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <memory>

namespace PTL::detail {

struct StreamState;

/// The CUDA event that is recorded after one launch, with the pinned memory for that launch's
/// results. The streams of dependent work wait for the event, and the `CompletionPoller` queries
/// it.
///
/// The launching thread writes the fields before it appends the launch to an `InFlightQueue`. Other
/// threads only read them, after that.
struct CompletionEvent {
    /// The size of `results`.
    static constexpr std::size_t max_launch_result_bytes = 2048;
    /// An arbitrary value, and a NaN as a `double`, that stands for a result not yet written.
    static constexpr std::uint64_t result_sentinel = 0xFFF5'9C1D'37E2'6B84;

    /// Enables `is_result_written`, for a launch whose only effect is to store one 8-byte result.
    /// The host sees that store about 2 µs before the event completes. If the result equals
    /// `result_sentinel`, completion is detected through the event as usual.
    void enable_result_polling() noexcept {
        PTL_ASSERT(results != nullptr);
        std::memcpy(results, &result_sentinel, sizeof result_sentinel);
        is_result_polled = true;
    }

    /// Returns whether result polling is enabled and the kernel has stored its result. Unlike the
    /// event, this implies nothing about the other launches in the stream's `InFlightQueue`:
    /// another thread may have launched a kernel between this kernel and this event.
    bool is_result_written() const noexcept {
        if (!is_result_polled) return false;
        const std::atomic_ref result(*reinterpret_cast<std::uint64_t*>(results));
        // Acquire pairs with the kernel's store of the result.
        return result.load(std::memory_order_acquire) != result_sentinel;
    }

    EventHandle handle = nullptr;
    std::byte* results = nullptr;         ///< Null unless the launch is a fused reduction.
    StreamState* stream_state = nullptr;  ///< Null if the event is on an external stream.
    bool is_result_polled = false;
};

using CompletionEventPtr = std::shared_ptr<CompletionEvent>;
using CompletionEventVector = RetryingVector<CompletionEventPtr>;

}  // namespace PTL::detail
