/// \file
/// A global hash table of sleeping threads, keyed by address: a parking lot.
///
/// The awaited object needs no mutex or waiter list of its own. A key is only compared, never
/// dereferenced, so a thread may notify after a waiter has already destroyed the object.
///
/// \code
/// // Waiter                                           // Notifier
/// OneShotEvent event;                                 is_done.store(true);
/// const WaitRegistration registration(event, key);    notify_waiters(key);
/// if (!is_done.load()) event.wait_until(deadline);
/// \endcode
///
/// No wakeup is lost if both accesses of the condition are sequentially consistent, as the table's
/// own are: either the notifier sees the registration, or the waiter's recheck sees the change.
#pragma once

#include "os/Futex.hh"

#include <atomic>
#include <cstdint>

namespace PTL::detail {

/// A futex word on which one thread sleeps. `notify_waiters` sets it, and it is never reset.
class OneShotEvent {
public:
    /// Blocks until the event is set or `deadline` has passed.
    void wait_until(os::TimePoint deadline) const noexcept { os::futex_wait(is_set_, deadline); }

private:
    friend class WaitTableBucket;

    std::atomic<std::uint32_t> is_set_{0};
};

/// A waiter's entry in the table. It is a node of an intrusive list, so it allocates nothing.
class WaitRegistration {
public:
    /// Until this object is destroyed, the first `notify_waiters(key, count)` with
    /// `count >= threshold` sets `event`. Several registrations may share one `event`, which must
    /// outlive them.
    WaitRegistration(OneShotEvent& event, const void* key, std::uint64_t threshold = 0) noexcept;
    ~WaitRegistration();

    WaitRegistration(const WaitRegistration&) = delete;
    WaitRegistration& operator=(const WaitRegistration&) = delete;

private:
    friend class WaitTableBucket;

    OneShotEvent& event_;
    const void* key_;
    std::uint64_t threshold_;
    // The bucket's lock protects these two.
    std::uint64_t sequence_number_ = 0;
    WaitRegistration* next_registration_ = nullptr;
};

/// Wakes every waiter on `key` whose threshold is at most `count`; by default, every waiter on
/// `key`. Call it after a sequentially consistent change of the awaited condition. If the key's
/// bucket has no such threshold, it costs a few loads and takes no lock.
void notify_waiters(const void* key, std::uint64_t count = UINT64_MAX - 1) noexcept;

/// Workers that sleep inside a wait register on the address of this constant. It is notified when a
/// task is queued, and when a group or future gains a dependency.
inline constexpr char work_available_key = 0;

}  // namespace PTL::detail
