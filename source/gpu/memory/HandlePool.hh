#pragma once

#include "PTL/detail/os/AllocationRetry.hh"
#include "PTL/detail/os/Assert.hh"
#include "PTL/detail/os/Mutex.hh"
#include "PTL/detail/support/SpinLock.hh"

#include <cstddef>

namespace PTL::detail {

/// A LIFO free list of handles that are expensive to create, such as events and pinned blocks.
/// `Handle` is a pointer type. The pool neither creates nor destroys a handle.
///
/// Any thread may call any function. `lock_` protects the list.
template <class Handle>
class alignas(cache_line_bytes) HandlePool {
public:
    /// Removes and returns the most recently released handle. Returns null if the pool is empty.
    Handle try_acquire() noexcept {
        const LockGuard lock(lock_);
        if (handles_.empty()) return nullptr;
        const Handle handle = handles_.back();
        handles_.pop_back();
        return handle;
    }

    /// Adds `handle`, which is either new or came from `try_acquire`.
    void release(Handle handle) noexcept {
        PTL_ASSERT(handle != nullptr);
        const LockGuard lock(lock_);
        handles_.push_back(handle);
    }

    std::size_t get_free_count() noexcept {
        const LockGuard lock(lock_);
        return handles_.size();
    }

private:
    SpinLock lock_;
    RetryingVector<Handle> handles_ PTL_GUARDED_BY(lock_);
};

}  // namespace PTL::detail
