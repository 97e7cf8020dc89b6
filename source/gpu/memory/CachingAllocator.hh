#pragma once

#include "PTL/detail/os/Mutex.hh"
#include "PTL/detail/support/SpinLock.hh"
#include "support/RetryingContainers.hh"

#include <cstddef>

namespace PTL::detail {

/// The allocator behind `Buffer` and `PinnedBuffer`. It caches released blocks in one free list for
/// each block size, so that most allocations make no CUDA call. A subclass supplies the memory.
///
/// A small request is rounded up to a size class, and any number of small blocks is cached. A large
/// request has its exact size, and large blocks are cached up to a limit.
///
/// Any thread may call any function. `lock_` protects the free lists, and is never held during a
/// call of the subclass. `flush_mutex_` is acquired before it.
class CachingAllocator {
public:
    /// Returns a cached block for `size_bytes`, or null if there is none.
    void* try_allocate_cached(std::size_t size_bytes) noexcept;

    /// Returns a cached or new block that work on any stream may use. Returns null if there is not
    /// enough memory even after the cache has been flushed.
    void* try_allocate(std::size_t size_bytes);

    /// Caches or frees `memory`, which was allocated with the same `size_bytes`. No work may still
    /// use it. This function never waits for the device.
    void release(void* memory, std::size_t size_bytes) noexcept;

    /// Returns all unused memory to the system.
    virtual void trim();

    /// Returns whether blocks of `size_bytes` are cached without a limit.
    bool is_small(std::size_t size_bytes) const noexcept { return size_bytes <= max_small_bytes_; }

protected:
    /// A block above `max_small_bytes` is cached only if the whole cache, with that block, is at
    /// most `large_cache_limit_bytes`.
    CachingAllocator(std::size_t max_small_bytes, std::size_t large_cache_limit_bytes) noexcept
        : max_small_bytes_(max_small_bytes), large_cache_limit_bytes_(large_cache_limit_bytes) {}
    ~CachingAllocator() = default;

private:
    /// Returns a new block of `block_bytes`, or null if there is not enough memory.
    virtual void* try_allocate_uncached(std::size_t block_bytes) = 0;
    virtual void free_uncached(void* memory) noexcept = 0;

    std::size_t compute_block_bytes(std::size_t size_bytes) const noexcept;
    void flush_cache() noexcept;

    const std::size_t max_small_bytes_;
    const std::size_t large_cache_limit_bytes_;
    /// Serializes `flush_cache`. When that returns, the blocks that a concurrent flush had removed
    /// from the cache have been freed too, so a retried allocation can use their memory.
    Mutex flush_mutex_;
    SpinLock lock_;
    /// The free lists, by block size in bytes.
    RetryingMap<std::size_t, RetryingVector<void*>> cached_blocks_ PTL_GUARDED_BY(lock_);
    std::size_t cached_bytes_ PTL_GUARDED_BY(lock_) = 0;
};

}  // namespace PTL::detail
