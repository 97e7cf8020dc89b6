#pragma once

#include "PTL/detail/os/Mutex.hh"
#include "PTL/detail/tasks/FutureState.hh"

#include <atomic>
#include <cstddef>

namespace PTL::detail {

/// Applies backpressure at `gpu::in_flight_limit`: a counting semaphore with one permit for each
/// work item, whose limit can be changed and exceeded.
///
/// Only an item that will complete without any further action of the application may hold a permit.
/// A producer that waits for capacity therefore cannot be a dependency of the items that it waits
/// for, and the wait cannot deadlock.
///
/// Any thread may call any function. `mutex_` protects `capacity_future_`, and is taken only when a
/// producer has to wait.
class InFlightLimiter {
public:
    static constexpr std::size_t default_limit = 16'384;

    /// Returns the limiter that all devices share.
    static InFlightLimiter& get_instance();

    std::size_t get_limit() const noexcept { return limit_.load(); }
    void set_limit(std::size_t limit) noexcept;

    /// Blocks until fewer permits are held than the limit. It acquires none.
    void wait_for_capacity();

    /// Acquires as many permits as the limit allows, up to `max_count`, and returns their number.
    std::size_t try_acquire_up_to(std::size_t max_count) noexcept;

    /// Acquires `count` permits, even if that exceeds the limit.
    void force_acquire(std::size_t count) noexcept { held_permit_count_ += count; }

    void release_permits(std::size_t count) noexcept;

private:
    bool has_capacity() const noexcept { return held_permit_count_.load() < get_limit(); }
    void notify_if_capacity_available() noexcept;

    std::atomic<std::size_t> held_permit_count_{0};
    std::atomic<std::size_t> limit_{default_limit};
    std::atomic<bool> has_waiters_{false};
    Mutex mutex_;
    /// The future that all blocked producers wait for. With a future, unlike a condition variable,
    /// a producer that runs on the poller thread continues to poll while it waits.
    FutureStatePtr capacity_future_ PTL_GUARDED_BY(mutex_);
};

}  // namespace PTL::detail
