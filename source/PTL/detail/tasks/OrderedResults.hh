/// \file
/// The container that keeps a group's results in submission order.
#pragma once

#include "PTL/detail/os/Mutex.hh"
#include "PTL/detail/support/SpinLock.hh"
#include "PTL/detail/support/SpscSegmentedQueue.hh"
#include "PTL/detail/tasks/GroupState.hh"
#include "PTL/detail/tasks/ResultSlot.hh"

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <memory>

namespace PTL::detail {

/// The result slots of a group's tasks, in submission order.
///
/// The owner's first few slots are stored inline. When those run out, or when another thread
/// submits, all later slots go to two queues on the heap: the owner's to one that needs no lock,
/// and those of all other threads to a second. Consuming merges the two queues.
///
/// Any threads may call `reserve_slot` concurrently, while one thread at a time consumes.
/// `OverflowStorage::non_owner_lock` serializes the producers of the second queue.
template <class T>
class OrderedResults {
public:
    OrderedResults() = default;
    OrderedResults(const OrderedResults&) = delete;
    OrderedResults& operator=(const OrderedResults&) = delete;

    /// Destroys the remaining results. All tasks must be complete.
    PTL_INLINE ~OrderedResults() {
        if (PTL_UNLIKELY(get_inline_count() != 0 || get_overflow())) destroy_slow_path();
    }

    /// Returns a pending slot for the next task of `group`. The slot never moves.
    PTL_INLINE ResultSlot<T>& reserve_slot(const GroupState& group) {
        const bool is_owner = group.is_owned_by_caller();
        const std::size_t count = get_inline_count();
        if (PTL_UNLIKELY(!is_owner || count == inline_capacity || get_overflow()))
            return reserve_overflow_slot(is_owner);
        inline_slots_[count].reset_to_pending();
        // Release pairs with `get_inline_count`.
        inline_count_.store(count + 1, std::memory_order_release);
        return inline_slots_[count];
    }

    /// Calls `consumer(result)` for each result in submission order, and destroys the result.
    /// Call it after waiting for `group`. Tasks that `consumer` submits are left for the next call.
    template <class Consumer>
    PTL_INLINE void consume_results(GroupState& group, Consumer consumer) {
        if (PTL_UNLIKELY(!group.is_owned_by_caller() || get_overflow()))
            return consume_slow_path(&group, consumer);
        const std::size_t count = get_inline_count();
        // The second condition is always true. It tells the compiler the bound of the loop.
        for (std::size_t i = 0; i < count && i < inline_capacity; ++i)
            inline_slots_[i].consume_value(consumer);
        if (PTL_UNLIKELY(get_inline_count() != count)) return;  // `consumer` has reserved slots.
        inline_count_.store(0, std::memory_order_relaxed);      // Only the owner writes the count.
    }

    /// Waits for `group`, because a fold that threw may have submitted tasks, and destroys all
    /// results.
    PTL_NOINLINE void discard_results(GroupState& group) {
        group.wait();
        consume_results(group, [](T& /*result*/) {});
    }

private:
    static constexpr std::size_t inline_capacity = sizeof(T) <= 16 ? 8 : 1 + (128 / sizeof(T));

    struct NonOwnerEntry {
        ResultSlot<T> slot;
        /// How many slots `OverflowStorage::owner_slots` had when this one was reserved.
        std::uint64_t preceding_owner_count;
    };

    struct OverflowStorage {
        SpscSegmentedQueue<ResultSlot<T>> owner_slots;
        /// `push` needs `non_owner_lock`. The consumer's functions do not.
        SpscSegmentedQueue<NonOwnerEntry> non_owner_entries;
        SpinLock non_owner_lock;
    };

    /// Acquire pairs with the store in `reserve_slot`.
    PTL_INLINE std::size_t get_inline_count() const noexcept {
        return inline_count_.load(std::memory_order_acquire);
    }

    /// Returns null until the storage is allocated. Acquire pairs with the exchange that sets it.
    PTL_INLINE OverflowStorage* get_overflow() const noexcept {
        return overflow_.load(std::memory_order_acquire);
    }

    PTL_NOINLINE ResultSlot<T>& reserve_overflow_slot(bool is_owner) {
        OverflowStorage* overflow = get_overflow();
        if (!overflow) {
            auto new_storage = std::make_unique<OverflowStorage>();
            if (overflow_.compare_exchange_strong(overflow, new_storage.get()))
                overflow = new_storage.release();
        }
        if (is_owner)
            return overflow->owner_slots.push([](ResultSlot<T>& slot) { slot.reset_to_pending(); });

        const LockGuard<SpinLock> lock(overflow->non_owner_lock);
        const auto initialize_entry = [overflow](NonOwnerEntry& entry) {
            entry.slot.reset_to_pending();
            entry.preceding_owner_count = overflow->owner_slots.get_push_count();
        };
        return overflow->non_owner_entries.push(initialize_entry).slot;
    }

    /// Consumes the inline slots and then merges the two queues. `group` is null in the destructor.
    template <class Consumer>
    PTL_NOINLINE void consume_slow_path(GroupState* group, Consumer consumer) {
        const auto consume_slot = [&](ResultSlot<T>& slot) {
            // Another thread may have submitted this task after the caller's wait returned.
            while (group && slot.is_pending()) group->wait();
            slot.consume_value(consumer);
        };
        // Read the counts in the reverse of the consumption order. Then, if a slot is included, so
        // is each slot that was reserved before it.
        OverflowStorage* const overflow = get_overflow();
        const std::uint64_t non_owner_count =
            overflow ? overflow->non_owner_entries.get_push_count() : 0;
        const std::uint64_t owner_count = overflow ? overflow->owner_slots.get_push_count() : 0;
        for (std::size_t i = 0, count = get_inline_count(); i < count; ++i)
            consume_slot(inline_slots_[i]);
        if (!overflow) return;

        const auto consume_owner_slots = [&](std::uint64_t end_count) {
            auto& slots = overflow->owner_slots;
            for (; slots.get_pop_count() < end_count; slots.pop()) consume_slot(slots.front());
        };
        auto& entries = overflow->non_owner_entries;
        for (; entries.get_pop_count() < non_owner_count; entries.pop()) {
            consume_owner_slots(entries.front().preceding_owner_count);
            consume_slot(entries.front().slot);
        }
        consume_owner_slots(owner_count);
    }

    PTL_NOINLINE void destroy_slow_path() noexcept {
        // During `exit` from a task the group has not waited, so tasks may still write their slots.
        if (is_known_to_be_exiting()) return;
        consume_slow_path(nullptr, [](T& /*result*/) {});
        delete get_overflow();
    }

    std::atomic<std::size_t> inline_count_{0};
    std::atomic<OverflowStorage*> overflow_{nullptr};
    ResultSlot<T> inline_slots_[inline_capacity];
};

}  // namespace PTL::detail
