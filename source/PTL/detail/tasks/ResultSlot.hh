/// \file
/// The storage for the result of one task of a group.
#pragma once

#include "PTL/detail/os/Assert.hh"
#include "PTL/detail/os/Config.hh"

#include <atomic>
#include <new>
#include <utility>

namespace PTL::detail {

/// A one-shot channel from a task to the thread that joins its group.
///
/// Construction and destruction do nothing, so that a group's unused slots cost no instructions.
/// The submitter calls `reset_to_pending`, the task calls `set_value` or `set_empty`, and the
/// joining thread must then call `consume_value`, which destroys the value.
template <class T>
class ResultSlot {
public:
    // NOLINTBEGIN(modernize-use-equals-default): defaulted members would zero it, or be deleted.
    ResultSlot() noexcept {}
    ~ResultSlot() {}
    // NOLINTEND(modernize-use-equals-default)

    ResultSlot(const ResultSlot&) = delete;
    ResultSlot& operator=(const ResultSlot&) = delete;

    /// Initializes the slot. Call it before any other function, and before each reuse.
    PTL_INLINE void reset_to_pending() noexcept {
        ::new (&status_) std::atomic<Status>(Status::pending);
    }

    /// Stores the task's result. If the constructor of `T` throws, the slot stays pending.
    template <class Value>
    PTL_INLINE void set_value(Value&& value) {
        PTL_ASSERT(is_pending());
        ::new (static_cast<void*>(&value_)) T(std::forward<Value>(value));
        status_.store(Status::full, std::memory_order_release);  // Pairs with `is_pending`.
    }

    /// Records that the task threw or was skipped.
    void set_empty() noexcept {
        PTL_ASSERT(is_pending());
        status_.store(Status::empty, std::memory_order_release);  // Pairs with `is_pending`.
    }

    /// Returns true until the task has set the slot. Acquire pairs with both setters.
    PTL_INLINE bool is_pending() const noexcept {
        return status_.load(std::memory_order_acquire) == Status::pending;
    }

    /// If the slot has a value, calls `consumer(value)` and destroys the value. If `consumer`
    /// throws, the slot keeps it. The task must be complete.
    template <class Consumer>
    PTL_INLINE void consume_value(Consumer& consumer) {
        // Relaxed: the caller has synchronized with the task, and no other thread uses the slot.
        if (PTL_UNLIKELY(status_.load(std::memory_order_relaxed) != Status::full)) return;
        consumer(value_);
        value_.~T();
        status_.store(Status::empty, std::memory_order_relaxed);
    }

private:
    enum class Status : unsigned char { pending, full, empty };

    // The unions suppress the initialization of their members.
    union {
        T value_;
    };
    union {
        std::atomic<Status> status_;
    };
};

}  // namespace PTL::detail
