#include "scheduler/IdleWorkers.hh"

#include "PTL/detail/os/Assert.hh"
#include "PTL/detail/os/Mutex.hh"
#include "os/Futex.hh"
#include "support/WaitTable.hh"

#include <utility>

namespace PTL::detail {

void IdleWorkers::register_worker() noexcept {
    const LockGuard lock(lock_);
    ++worker_count_;
}

void IdleWorkers::unregister_worker() noexcept {
    {
        const LockGuard lock(lock_);
        PTL_ASSERT(worker_count_.load() != 0);
        --worker_count_;
    }
    // The remaining workers may all be parked now, so one must check whether a draining pool can
    // close. A worker of another pool may also be waiting for this one to exit.
    notify_work_available();
}

std::uint32_t IdleWorkers::start_searching() noexcept {
    return get_searching_count(state_.fetch_add(one_searching)) + 1;
}

void IdleWorkers::stop_searching() noexcept {
    const std::uint64_t old_state = state_.fetch_sub(one_searching);
    PTL_ASSERT(get_searching_count(old_state) != 0, "the caller must be searching");
    if (get_searching_count(old_state) == 1 && get_parked_count(old_state) != 0) ensure_searcher();
}

std::optional<IdleWorkers::ParkEpoch> IdleWorkers::prepare_park(Parker& parker) noexcept {
    const LockGuard lock(lock_);
    if (is_closed()) {
        parker.state_.store(Parker::notified);
        return std::nullopt;
    }
    parker.state_.store(Parker::parked);
    parker.next_parked_ = std::exchange(parked_stack_, &parker);
    ++park_epoch_;
    const std::uint64_t old_state = state_.fetch_add(one_parked - one_searching);
    PTL_ASSERT(get_searching_count(old_state) != 0, "the caller must be searching");
    if (get_searching_count(old_state) != 1) return std::nullopt;
    return park_epoch_;
}

bool IdleWorkers::park(Parker& parker) noexcept {
    if (parker.resume_callback_) {
        std::uint32_t expected = Parker::parked;
        return !parker.state_.compare_exchange_strong(expected, Parker::thread_released);
    }
    os::futex_wait(parker.state_);
    return true;
}

void IdleWorkers::close_if_all_parked(ParkEpoch epoch) noexcept {
    {
        const LockGuard lock(lock_);
        if (epoch != park_epoch_ || get_parked_count() != worker_count_.load()) return;
        state_.fetch_or(closed_bit);
    }
    while (try_unpark_any()) continue;
}

bool IdleWorkers::notify_work_available() noexcept {
    notify_waiters(&work_available_key);
    return ensure_searcher();
}

void IdleWorkers::unpark_worker(Parker& parker) noexcept {
    lock_.lock();
    Parker** link = &parked_stack_;
    while (*link && *link != &parker) link = &(*link)->next_parked_;
    if (*link) {
        unpark_locked(*link);
    } else {
        lock_.unlock();
    }
}

void IdleWorkers::open_pool() noexcept {
    is_draining_.store(false);
    state_.fetch_and(~closed_bit);
}

void IdleWorkers::begin_draining() noexcept {
    is_draining_.store(true);
    ensure_searcher();
}

bool IdleWorkers::ensure_searcher() noexcept {
    const auto should_unpark = [](std::uint64_t state) {
        return (state & closed_bit) == 0 && get_searching_count(state) == 0 &&
               get_parked_count(state) != 0;
    };
    std::uint64_t state = state_.load();
    if (should_unpark(state)) {
        lock_.lock();
        state = state_.load();  // Another thread may have unparked a worker in the meantime.
        if (should_unpark(state)) {
            unpark_locked(parked_stack_);
        } else {
            lock_.unlock();
        }
    }
    return (state & closed_bit) == 0;
}

bool IdleWorkers::try_unpark_any() noexcept {
    lock_.lock();
    if (!parked_stack_) {
        lock_.unlock();
        return false;
    }
    unpark_locked(parked_stack_);
    return true;
}

void IdleWorkers::unpark_locked(Parker*& link) noexcept {
    PTL_ASSERT(link && get_parked_count() != 0);
    Parker& parker = *std::exchange(link, link->next_parked_);
    ++park_epoch_;
    state_.fetch_sub(one_parked - one_searching);
    const bool has_released_thread =
        parker.state_.exchange(Parker::notified) == Parker::thread_released;
    lock_.unlock();
    if (has_released_thread) {
        parker.resume_callback_();
    } else {
        os::futex_wake_one(&parker.state_);
    }
}

}  // namespace PTL::detail
