#include "support/WaitTable.hh"

#include "PTL/detail/os/Mutex.hh"
#include "PTL/detail/support/SpinLock.hh"
#include "os/Fork.hh"

#include <algorithm>
#include <array>
#include <utility>

namespace PTL::detail {

/// The registrations whose keys have the same hash. Any thread may call any function.
///
/// `lock_` is a leaf lock. It protects the list, the sequence numbers and all writes of
/// `min_threshold_`.
class alignas(cache_line_bytes) WaitTableBucket {
public:
    void add(WaitRegistration& registration) noexcept {
        const LockGuard lock(lock_);
        registration.sequence_number_ = ++last_sequence_number_;
        registration.next_registration_ = std::exchange(first_registration_, &registration);
        min_threshold_.store(std::min(min_threshold_.load(), registration.threshold_));
    }

    /// Removes `registration`, unless `notify` has already done so.
    void remove(const WaitRegistration& registration) noexcept {
        const LockGuard lock(lock_);
        try_remove_first([&](const WaitRegistration& other) { return &other == &registration; });
    }

    void notify(const void* key, std::uint64_t count) noexcept {
        // A woken thread may register again immediately. Registrations that are newer than the
        // first iteration are skipped, so that the loop terminates.
        std::uint64_t max_sequence_number = UINT64_MAX;
        while (count >= min_threshold_.load()) {
            UniqueLock lock(lock_);
            max_sequence_number = std::min(max_sequence_number, last_sequence_number_);
            const WaitRegistration* const registration =
                try_remove_first([&](const WaitRegistration& candidate) {
                    return candidate.key_ == key && candidate.threshold_ <= count &&
                           candidate.sequence_number_ <= max_sequence_number;
                });
            if (!registration) return;
            // The event exists while the lock is held, because `~WaitRegistration` takes the lock.
            std::atomic<std::uint32_t>* const word = &registration->event_.is_set_;
            word->store(1);
            // The woken thread may preempt this one, and would then spin on the lock.
            lock.unlock();
            os::futex_wake_one(word);
        }
    }

private:
    /// Unlinks and returns the first registration that satisfies `predicate`, and recomputes
    /// `min_threshold_`. Returns null if there is none.
    template <class Predicate>
    WaitRegistration* try_remove_first(Predicate predicate) noexcept PTL_REQUIRES(lock_) {
        WaitRegistration* removed = nullptr;
        std::uint64_t min_threshold = UINT64_MAX;
        for (WaitRegistration** link = &first_registration_; *link;) {
            if (!removed && predicate(**link)) {
                removed = std::exchange(*link, (*link)->next_registration_);
            } else {
                min_threshold = std::min(min_threshold, (*link)->threshold_);
                link = &(*link)->next_registration_;
            }
        }
        if (removed) min_threshold_.store(min_threshold);
        return removed;
    }

    SpinLock lock_;
    WaitRegistration* first_registration_ PTL_GUARDED_BY(lock_) = nullptr;
    std::uint64_t last_sequence_number_ PTL_GUARDED_BY(lock_) = 0;
    /// The smallest threshold in the list, or `UINT64_MAX` if the list is empty.
    std::atomic<std::uint64_t> min_threshold_{UINT64_MAX};
};

namespace {

constexpr unsigned bucket_index_bits = 8;
os::ForkSafeSingleton<std::array<WaitTableBucket, 1U << bucket_index_bits>> wait_table;

/// Maps `key` to its bucket by Fibonacci hashing.
WaitTableBucket& get_bucket(const void* key) noexcept {
    constexpr std::uint64_t golden_ratio = 0x9E3779B97F4A7C15;
    const std::uint64_t hash = reinterpret_cast<std::uintptr_t>(key) * golden_ratio;
    return wait_table.get()[hash >> (64 - bucket_index_bits)];
}

}  // namespace

WaitRegistration::WaitRegistration(OneShotEvent& event, const void* key,
                                   std::uint64_t threshold) noexcept
    : event_(event), key_(key), threshold_(threshold) {
    get_bucket(key_).add(*this);
}

WaitRegistration::~WaitRegistration() {
    get_bucket(key_).remove(*this);
}

void notify_waiters(const void* key, std::uint64_t count) noexcept {
    get_bucket(key).notify(key, count);
}

}  // namespace PTL::detail
