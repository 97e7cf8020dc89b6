/// \file
/// A one-byte lock for short critical sections.
#pragma once

#include "PTL/detail/os/Assert.hh"
#include "PTL/detail/os/ThreadSafety.hh"

#include <atomic>

namespace PTL::detail {

/// A test-and-test-and-set lock for critical sections of a few instructions.
///
/// Under contention a thread spins, then yields, then sleeps between attempts. The lock is neither
/// fair nor recursive. Use it with `LockGuard` or `UniqueLock`.
class PTL_CAPABILITY SpinLock {
public:
    void lock() noexcept PTL_ACQUIRE() PTL_NO_THREAD_SAFETY_ANALYSIS {
        if (PTL_UNLIKELY(!try_lock())) lock_slow_path();
    }

    bool try_lock() noexcept PTL_TRY_ACQUIRE(true) {
        // Acquire pairs with the release in `unlock`.
        return !is_locked_.exchange(true, std::memory_order_acquire);
    }

    void unlock() noexcept PTL_RELEASE() PTL_NO_THREAD_SAFETY_ANALYSIS {
        PTL_ASSERT(is_locked(), "the SpinLock is not locked");
        is_locked_.store(false, std::memory_order_release);
    }

    /// Returns whether any thread holds the lock. Unlike `try_lock`, it does not take the cache
    /// line from the holder. The result is only a hint, so the load is relaxed.
    bool is_locked() const noexcept { return is_locked_.load(std::memory_order_relaxed); }

    /// Declares that the caller holds the lock, where the thread-safety analysis cannot deduce it.
    void assert_held() const noexcept PTL_ASSERT_CAPABILITY() { PTL_ASSERT(is_locked()); }

private:
    PTL_API void lock_slow_path() noexcept;

    std::atomic<bool> is_locked_{false};
};

}  // namespace PTL::detail
