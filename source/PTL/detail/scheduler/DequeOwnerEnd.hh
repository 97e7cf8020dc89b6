/// \file
/// The push and pop operations of a worker's deque, which are inlined into user code.
#pragma once

#include "PTL/detail/os/Assert.hh"
#include "PTL/detail/os/Atomic.hh"
#include "PTL/detail/scheduler/TaskEntry.hh"

#include <atomic>
#include <cstdint>

namespace PTL::detail {

/// The owner's end of a work-stealing `SplitDeque`, which is the only class derived from this one.
///
/// Only the worker that owns the deque may push and pop. Each operation stores `tail_` and then
/// loads `private_boundary_`, with no hardware fence and no read-modify-write. If the result
/// shows that another thread may be involved, the owner continues in `SplitDeque`'s slow path.
class DequeOwnerEnd {
public:
    /// Returns the slot to fill before `push`. The caller must check it with `is_past_end`.
    PTL_INLINE TaskEntry* get_tail() const noexcept {
        return tail_.load(std::memory_order_relaxed);  // Only the owner writes `tail_`.
    }

    /// Returns true if `slot` is the end of the array, which must grow before the next push.
    PTL_INLINE bool is_past_end(const TaskEntry* slot) const noexcept { return slot == slots_end_; }

    /// Enqueues the filled slots from the tail up to and including `newest`.
    /// Returns false if a publish request is pending: the owner must then publish its tasks.
    [[nodiscard]] PTL_INLINE bool push(TaskEntry* newest) noexcept {
        PTL_ASSERT(newest < slots_end_);
        return store_tail_and_load_boundary(newest + 1) < publish_requested;
    }

    /// Removes and returns the newest task, whose slot stays valid until the next push.
    /// Returns null if the deque has no private task or a publish request is pending. The tail
    /// has moved even then, so the owner must call `undo_pop`.
    PTL_INLINE TaskEntry* try_pop() noexcept {
        TaskEntry* newest = get_tail() - 1;
        const std::uintptr_t boundary = store_tail_and_load_boundary(newest);
        return PTL_LIKELY(get_address(newest) >= boundary) ? newest : nullptr;
    }

    /// Reverts the last `try_pop`, and returns false if the owner must now publish its tasks.
    /// It counts as a push because a worker may have parked while the task was not visible.
    [[nodiscard]] bool undo_pop() noexcept { return push(get_tail()); }

    // The count is a statistic that only the owner writes, so relaxed order is enough.

    /// Adds one to the number of tasks that the owner has executed.
    PTL_INLINE void record_executed_task() noexcept {
        executed_count_.store(get_executed_count() + 1, std::memory_order_relaxed);
    }
    /// Returns the number of tasks that the owner has executed. Any thread may call it.
    PTL_INLINE std::uint64_t get_executed_count() const noexcept {
        return executed_count_.load(std::memory_order_relaxed);
    }

protected:
    /// The value of `private_boundary_` that asks the owner to publish. It is greater than the
    /// address of any slot, so both `push` and `try_pop` fail.
    static constexpr std::uintptr_t publish_requested = UINTPTR_MAX - 1;

    static std::uintptr_t get_address(const TaskEntry* slot) noexcept {
        return reinterpret_cast<std::uintptr_t>(slot);
    }

    alignas(cache_line_bytes) Atomic<TaskEntry*> tail_{nullptr};  ///< One past the newest task.
    TaskEntry* slots_end_ = nullptr;
    std::atomic<std::uint64_t> executed_count_{0};

    /// The address of the oldest private slot, or a request such as `publish_requested`.
    alignas(cache_line_bytes) Atomic<std::uintptr_t> private_boundary_{publish_requested};

private:
    PTL_INLINE std::uintptr_t store_tail_and_load_boundary(TaskEntry* tail) noexcept {
        // Release pairs with the load of `tail_` in `SplitDeque::finish_forced_publish`.
        tail_.store(tail, std::memory_order_release);
        // The light side of an asymmetric fence, paired with `os::heavy_fence`: either the thread
        // that requested a publish sees the new tail, or the relaxed load below sees its request.
        std::atomic_signal_fence(std::memory_order_seq_cst);
        return private_boundary_.load(std::memory_order_relaxed);
    }
};

}  // namespace PTL::detail
