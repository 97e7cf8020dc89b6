#pragma once

#include "PTL/detail/os/Assert.hh"
#include "PTL/detail/os/Atomic.hh"
#include "PTL/detail/os/Mutex.hh"
#include "PTL/detail/scheduler/TaskEntry.hh"
#include "PTL/detail/support/SpinLock.hh"
#include "os/Futex.hh"
#include "scheduler/queues/AppendOnlyList.hh"

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <cstdint>

namespace PTL::detail {

/// One task with a count of copies that searching workers can claim, as from a counting semaphore.
///
/// A parallel loop uses a slot to offer its helper task to all workers at once, and to retract the
/// unclaimed copies when it is done. A queue would hand out the copies serially, and would keep the
/// unclaimed ones until a worker popped them.
///
/// One thread at a time *holds* the slot. It calls `try_acquire`, `publish_copies` and
/// `retract_copies`, waits for the claimed copies to complete, and then calls `release`. Any thread
/// may call the other functions.
///
/// Invariant: `task_` does not change while another thread may read it. A worker reads it after it
/// has claimed a copy, which the holder waits for, or under `inspection_lock_`, which `release`
/// takes.
class ReplicatedTaskSlot {
public:
    /// A `std::unique_ptr` deleter that releases the slot.
    struct SlotReleaser {
        void operator()(ReplicatedTaskSlot* slot) const noexcept { slot->release(); }
    };

    /// Makes the calling thread the holder. Returns false if the slot has one.
    bool try_acquire() noexcept { return !is_acquired_.load() && !is_acquired_.exchange(true); }

    /// Offers `copy_count` copies of `task`, which workers do not claim before `start_time`.
    /// A default `start_time` means immediately. The caller must then notify the workers.
    void publish_copies(const TaskEntry& task, std::size_t copy_count,
                        os::TimePoint start_time) noexcept {
        PTL_ASSERT(is_acquired_.load() && !has_tasks());
        task_ = task;
        // Relaxed: the store to `unclaimed_count_` publishes it.
        start_time_.store(start_time, std::memory_order_relaxed);
        unclaimed_count_.store(static_cast<std::int64_t>(copy_count));
    }

    /// Removes the copies that have not been claimed, and returns their number.
    std::size_t retract_copies() noexcept {
        PTL_ASSERT(is_acquired_.load());
        if (!has_tasks()) return 0;
        return static_cast<std::size_t>(std::max<std::int64_t>(unclaimed_count_.exchange(0), 0));
    }

    /// Lets another thread acquire the slot. Every copy must be complete or retracted.
    void release() noexcept {
        PTL_ASSERT(is_acquired_.load() && !has_tasks());
        const LockGuard lock(inspection_lock_);
        is_acquired_.store(false, std::memory_order_release);  // Pairs with `try_acquire`.
    }

    bool has_tasks() const noexcept { return get_unclaimed_count() > 0; }

    /// Returns the number of copies left. Failed claims can make it negative.
    std::int64_t get_unclaimed_count() const noexcept { return unclaimed_count_.load(); }

    /// Claims one copy and stores it in `task`. Returns false if none is left, or if the start time
    /// has not been reached.
    bool try_claim(TaskEntry& task) noexcept { return is_claimable() && try_claim_copy(task); }

    /// Calls `try_claim` if the task satisfies `predicate`, which may access the task's scope.
    /// Also returns false if another thread is inspecting the task.
    template <class Predicate>
    bool try_claim_if(Predicate predicate, TaskEntry& task) noexcept {
        if (!is_claimable() || !inspection_lock_.try_lock()) return false;
        // The offer may have been retracted before the lock was taken.
        const bool has_claimed = has_tasks() && predicate(task_) && try_claim_copy(task);
        inspection_lock_.unlock();
        return has_claimed;
    }

private:
    friend class AppendOnlyList<ReplicatedTaskSlot>;

    bool is_claimable() const noexcept {
        if (!has_tasks()) return false;
        // Relaxed: the time is only a hint, and may belong to a later offer.
        const os::TimePoint start_time = start_time_.load(std::memory_order_relaxed);
        return start_time == os::TimePoint() || os::Clock::now() >= start_time;
    }

    bool try_claim_copy(TaskEntry& task) noexcept {
        if (unclaimed_count_.fetch_sub(1) <= 0) return false;
        task = task_;
        return true;
    }

    // Searching workers poll this cache line. The double alignment keeps `task_` in the same pair
    // of lines, which the adjacent-line prefetcher fetches together.
    alignas(2 * cache_line_bytes) Atomic<std::int64_t> unclaimed_count_{0};
    Atomic<os::TimePoint> start_time_{os::TimePoint()};
    Atomic<ReplicatedTaskSlot*> next_{nullptr};

    alignas(cache_line_bytes) TaskEntry task_{};

    alignas(cache_line_bytes) Atomic<bool> is_acquired_{false};
    SpinLock inspection_lock_;
};

/// The replicated task slots of one pool. Any thread may call any function.
class ReplicatedTaskSlotList {
public:
    /// Acquires the first slot, or returns null if it is held. A worker needs no more than that,
    /// because it can push the copies to its own deque and pop the unclaimed ones again.
    ReplicatedTaskSlot* try_acquire_first() noexcept {
        return first_slot_.try_acquire() ? &first_slot_ : nullptr;
    }

    /// Acquires a free slot, and allocates one if all are held. Never returns null.
    ReplicatedTaskSlot* acquire_slot() {
        return first_slot_.try_acquire() ? &first_slot_ : &additional_slots_.acquire_node();
    }

    /// Calls `visitor(slot)` for each slot until it returns true. Returns whether it did.
    template <class Visitor>
    bool visit_until(Visitor visitor) {
        return visitor(first_slot_) || additional_slots_.find_node_after(nullptr, visitor);
    }

private:
    ReplicatedTaskSlot first_slot_;  ///< Stored inline, because most pools need no other.
    AppendOnlyList<ReplicatedTaskSlot> additional_slots_;
};

}  // namespace PTL::detail
