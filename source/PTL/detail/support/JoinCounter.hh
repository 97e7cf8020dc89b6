/// \file
/// The countdown of a node's incomplete dependencies.
#pragma once

#include "PTL/detail/os/Assert.hh"

#include <atomic>
#include <type_traits>

namespace PTL::detail {

/// Counts pending arrivals, and identifies the last one. No thread blocks.
///
/// One thread calls `reset(n)` and then publishes the counter. Exactly `n` arrivals follow, from
/// any threads. `arrive` returns true for the last, whose thread then has exclusive use of the
/// counter, and may reset it.
///
/// An arrival that loads a count of 1 skips the atomic decrement. This is safe because the caller's
/// own arrival is still included in the count, so all others have already arrived. Each of those
/// was a read-modify-write with release semantics, so they form one release sequence. The last
/// arrival acquires it, by its load or by its decrement, and sees the writes of all earlier ones.
///
/// The bits in `FlagMask` must be the highest of `Count`. They hold flags that earlier arrivals
/// leave for the last. `Order` is the order of the decrement: `acq_rel` or `seq_cst`.
template <class Count, Count FlagMask = 0, std::memory_order Order = std::memory_order_acq_rel>
class JoinCounter {
    static_assert(std::is_unsigned_v<Count>);
    static_assert(Order == std::memory_order_acq_rel || Order == std::memory_order_seq_cst);

public:
    static constexpr Count max_count = static_cast<Count>(~FlagMask);

    constexpr JoinCounter() noexcept = default;
    constexpr explicit JoinCounter(Count count) noexcept : value_(count) {}

    /// Sets the number of pending arrivals, and clears the flags. The store is relaxed: the caller
    /// has exclusive use, and must publish the counter to the arriving threads.
    void reset(Count count) noexcept {
        PTL_ASSERT((count & FlagMask) == 0, "the count overflows into the flags");
        value_.store(count, std::memory_order_relaxed);
    }

    /// Records one arrival, and returns true if it was the last. After the last arrival, the count
    /// is 0 or 1 until the next `reset`.
    bool arrive() noexcept {
        const Count pending_count = get_pending_count();
        PTL_ASSERT(pending_count != 0, "there are more arrivals than expected");
        return pending_count == 1 || (value_.fetch_sub(1, Order) & max_count) == 1;
    }

    /// Records an arrival that cannot be the last, because the caller still owes another.
    void arrive_not_last() noexcept {
        const Count previous_count = value_.fetch_sub(1, Order) & max_count;
        PTL_ASSERT(previous_count > 1, "this arrival was the last");
    }

    /// Returns the number of pending arrivals. Concurrent arrivals make it only a hint.
    Count get_pending_count() const noexcept { return value_.load(load_order) & max_count; }

    /// Sets the bits of `flags`. The caller's own arrival must still be pending.
    void set_flags(Count flags) noexcept {
        PTL_ASSERT((flags & max_count) == 0, "the flags overlap the count");
        value_.fetch_or(flags);
    }

    /// Returns the flags, for the last arrival. The load is relaxed, because `arrive` has already
    /// acquired every write.
    Count get_flags() const noexcept { return value_.load(std::memory_order_relaxed) & FlagMask; }

private:
    static constexpr std::memory_order load_order =
        Order == std::memory_order_seq_cst ? Order : std::memory_order_acquire;

    std::atomic<Count> value_{0};
};

}  // namespace PTL::detail
