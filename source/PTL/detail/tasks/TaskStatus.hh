#pragma once

#include "PTL/detail/os/Assert.hh"

#include <atomic>
#include <cstdint>

namespace PTL::detail {

/// The id of the scheduler that a future's task belongs to, and whether that task is *runnable*:
/// queued, and not yet claimed by a thread.
///
/// Both are in one atomic word, so that a claim can name the scheduler that it is for. A
/// coroutine's task becomes runnable once for each suspension, and a stale queue entry in one pool
/// must not claim the task after it has been queued on another.
///
/// Only the thread that schedules the task calls `set_scheduler_id` and `mark_runnable`, and only
/// while the task is not runnable. Any thread may call the other functions.
class TaskStatus {
public:
    /// Returns the scheduler id, or 0 if none has been set.
    std::uint64_t get_scheduler_id() const noexcept { return word_.load() >> id_shift; }

    /// The store is relaxed: the caller publishes it by linking the future to its inputs.
    void set_scheduler_id(std::uint64_t scheduler_id) noexcept {
        PTL_ASSERT(!is_runnable());
        word_.store(scheduler_id << id_shift, std::memory_order_relaxed);
    }

    /// Makes the task claimable for `scheduler_id`. Release pairs with `try_claim`.
    void mark_runnable(std::uint64_t scheduler_id) noexcept {
        PTL_ASSERT(!is_runnable());
        word_.store(encode_runnable(scheduler_id), std::memory_order_release);
    }

    bool is_runnable_on(std::uint64_t scheduler_id) const noexcept {
        return word_.load() == encode_runnable(scheduler_id);
    }

    /// Returns true if the task was runnable on `scheduler_id`. The caller must then run it.
    bool try_claim(std::uint64_t scheduler_id) noexcept {
        std::uint64_t expected = encode_runnable(scheduler_id);
        return word_.compare_exchange_strong(expected, scheduler_id << id_shift);
    }

    /// Claims the task without a read-modify-write, and returns true if it was runnable. No other
    /// thread may have access to this object, which is why relaxed order is enough.
    bool try_claim_exclusively() noexcept {
        const std::uint64_t word = word_.load(std::memory_order_relaxed);
        word_.store(word & ~runnable_flag, std::memory_order_relaxed);
        return (word & runnable_flag) != 0;
    }

private:
    static constexpr std::uint64_t runnable_flag = 1;
    static constexpr int id_shift = 1;

    static constexpr std::uint64_t encode_runnable(std::uint64_t scheduler_id) noexcept {
        return (scheduler_id << id_shift) | runnable_flag;
    }

    bool is_runnable() const noexcept { return (word_.load() & runnable_flag) != 0; }

    std::atomic<std::uint64_t> word_{0};
};

}  // namespace PTL::detail
