#pragma once

#include "PTL/detail/os/Mutex.hh"
#include "PTL/detail/support/SpinLock.hh"
#include "gpu/memory/CachingAllocator.hh"
#include "support/RetryingContainers.hh"

#include <chrono>
#include <cstddef>

namespace PTL::detail {

/// Timestamp-based deferred reclamation for the memory of destroyed buffers.
///
/// Nothing records which work uses a buffer, so any work that was submitted before the buffer was
/// destroyed may still use it. The reclaimer stamps each retired allocation with the current time,
/// and returns it to its allocator once all pending work is younger than that timestamp.
///
/// Any thread may call any function. `lock_` protects the list of retired allocations.
/// `reclaim_mutex_` is acquired before it.
class DeferredReclaimer {
public:
    using Clock = std::chrono::steady_clock;

    struct Allocation {
        CachingAllocator* allocator;
        void* memory;
        std::size_t size_bytes;
    };

    /// Takes ownership of `allocation`. If this throws `std::bad_alloc`, the memory is leaked.
    void retire_allocation(Allocation allocation) {
        const LockGuard lock(lock_);
        retired_allocations_.push_back({.allocation = allocation, .retire_time = Clock::now()});
    }

    /// Releases each allocation that was retired before `get_oldest_pending_time()`, which must
    /// return the submit time of the oldest pending work, or `Clock::time_point::max()` if there is
    /// none. Returns whether any retired allocation remains.
    template <class GetOldestPendingTime>
    bool reclaim_allocations(const GetOldestPendingTime& get_oldest_pending_time) noexcept {
        const LockGuard reclaim_lock(reclaim_mutex_);
        UniqueLock lock(lock_);
        if (retired_allocations_.empty()) return false;
        // The time must be read under `lock_`. If it were read earlier, another thread could submit
        // work and retire its buffer in between, and that buffer would be released while in use.
        const Clock::time_point oldest_pending_time = get_oldest_pending_time();
        RetryingVector<Allocation> unused_allocations;
        while (!retired_allocations_.empty() &&
               retired_allocations_.front().retire_time < oldest_pending_time) {
            unused_allocations.push_back(retired_allocations_.front().allocation);
            retired_allocations_.pop_front();
        }
        const bool has_retired_allocations = !retired_allocations_.empty();
        lock.unlock();

        for (const auto& [allocator, memory, size_bytes] : unused_allocations)
            allocator->release(memory, size_bytes);
        return has_retired_allocations;
    }

private:
    struct RetiredAllocation {
        Allocation allocation;
        Clock::time_point retire_time;
    };

    SpinLock lock_;
    RetryingDeque<RetiredAllocation> retired_allocations_ PTL_GUARDED_BY(lock_);  ///< Oldest first.
    /// Serializes `reclaim_allocations`. When that returns, the allocations that a concurrent call
    /// had removed from the list have been released too, so the caller can allocate them.
    Mutex reclaim_mutex_;
};

}  // namespace PTL::detail
