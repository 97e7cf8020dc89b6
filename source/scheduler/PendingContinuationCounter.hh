#pragma once

#include "PTL/detail/os/Config.hh"

#include <atomic>
#include <cstdint>

namespace PTL::detail {

/// One shard of a pool's count of pending continuations: tasks that are guaranteed to be enqueued
/// later, and that shutdown therefore waits for.
///
/// Each worker has its own shard and all external threads share one, so that registering a
/// continuation and enqueueing it write no common cache line. Both counts only grow. The number of
/// pending continuations is the difference between their sums over all shards.
struct PendingContinuationCounter {
    using Count = std::atomic<std::uint64_t>;

    /// Increments a count that only the calling worker writes. Relaxed order is enough: a pool
    /// closes only while all its workers are parked, and parking takes the lock of `IdleWorkers`.
    static void increment_single_writer(Count& count) noexcept {
        count.store(count.load(std::memory_order_relaxed) + 1, std::memory_order_relaxed);
    }

    alignas(cache_line_bytes) Count registered_count{0};
    alignas(cache_line_bytes) Count enqueued_count{0};
};

}  // namespace PTL::detail
