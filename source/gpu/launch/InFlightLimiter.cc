#include "gpu/launch/InFlightLimiter.hh"

#include "PTL/detail/os/Assert.hh"
#include "gpu/launch/ManualFutureState.hh"

#include <algorithm>
#include <utility>

namespace PTL::detail {

InFlightLimiter& InFlightLimiter::get_instance() {
    // It is never destroyed, because work may complete during the destruction of statics.
    static auto* const limiter = new InFlightLimiter;
    return *limiter;
}

void InFlightLimiter::set_limit(std::size_t limit) noexcept {
    PTL_ASSERT(limit != 0);
    limit_.store(limit);
    notify_if_capacity_available();
}

void InFlightLimiter::wait_for_capacity() {
    while (!has_capacity()) {
        UniqueLock lock(mutex_);
        if (!capacity_future_) capacity_future_ = make_state<ManualFutureState>();
        const FutureStatePtr future = capacity_future_;
        has_waiters_.store(true);
        lock.unlock();
        // Either this recheck sees the capacity, or the thread that frees it sees `has_waiters_`.
        if (!has_capacity()) future->wait();
    }
}

std::size_t InFlightLimiter::try_acquire_up_to(std::size_t max_count) noexcept {
    const std::size_t limit = get_limit();
    for (std::size_t held_count = held_permit_count_.load(); held_count < limit;) {
        const std::size_t granted_count = std::min(max_count, limit - held_count);
        if (held_permit_count_.compare_exchange_weak(held_count, held_count + granted_count))
            return granted_count;
    }
    return 0;
}

void InFlightLimiter::release_permits(std::size_t count) noexcept {
    if (count == 0) return;
    PTL_ASSERT(count <= held_permit_count_.load());
    held_permit_count_ -= count;
    notify_if_capacity_available();
}

void InFlightLimiter::notify_if_capacity_available() noexcept {
    if (!has_waiters_.load() || !has_capacity()) return;
    UniqueLock lock(mutex_);
    has_waiters_.store(false);
    const FutureStatePtr future = std::move(capacity_future_);
    lock.unlock();
    if (future) future->complete();
}

}  // namespace PTL::detail
