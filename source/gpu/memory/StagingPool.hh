#pragma once

#include "PTL/detail/os/Mutex.hh"
#include "gpu/Tuning.hh"
#include "gpu/backend/Backend.hh"
#include "gpu/memory/HandlePool.hh"

#include <atomic>
#include <cstddef>
#include <list>
#include <memory>

namespace PTL::detail {

/// The pinned host memory through which one device copies pageable memory. It has two size classes.
/// Each is allocated on first use, has a fixed maximum count, and is never freed.
///
/// - A *staging buffer* holds one chunk of a copy. Its user may release it while the device is
///   still reading it, so it has an event, and acquiring it blocks until it is free.
/// - A *bounce buffer* holds one whole small download. Its user releases it after the download has
///   completed, and acquiring it never blocks.
///
/// Any thread may call any function. `mutex_` protects the list and the count of staging buffers,
/// and is held during event queries. Bounce buffers do not use it.
class StagingPool {
public:
    static constexpr std::size_t staging_buffer_bytes = gpu_tuning::max_copy_chunk_bytes;
    static constexpr std::size_t bounce_buffer_bytes = gpu_tuning::max_direct_copy_bytes;

    struct StagingBuffer {
        void* memory = nullptr;
        /// The user records this event after enqueueing a copy to or from `memory`.
        EventHandle last_use_event = nullptr;
    };

    /// Exclusive use of one staging buffer. The calling thread must be bound to the device.
    class StagingBufferGuard {
    public:
        /// Blocks while other threads hold all staging buffers. It prefers a buffer that the device
        /// is not using, then a new one, and then the least recently released.
        explicit StagingBufferGuard(StagingPool& pool);
        ~StagingBufferGuard();

        StagingBufferGuard(const StagingBufferGuard&) = delete;
        StagingBufferGuard& operator=(const StagingBufferGuard&) = delete;

        /// Allocates the buffer if it is new, and blocks until the device has finished with it.
        const StagingBuffer& wait_for_buffer();

    private:
        StagingPool& pool_;
        /// Has one node, so that the destructor can return the buffer without allocating.
        std::list<StagingBuffer> buffer_node_;
    };

    struct BounceBufferDeleter {
        StagingPool* pool;
        void operator()(std::byte* memory) const noexcept { pool->bounce_buffers_.release(memory); }
    };
    using BounceBuffer = std::unique_ptr<std::byte, BounceBufferDeleter>;

    StagingPool(Backend& backend, int device) noexcept : backend_(backend), device_(device) {}

    /// Returns null if all bounce buffers are in use, are still being allocated by another thread,
    /// or cannot be allocated.
    BounceBuffer try_acquire_bounce_buffer() noexcept;

private:
    bool try_allocate_bounce_buffers() noexcept;

    Backend& backend_;
    const int device_;

    Mutex mutex_;
    ConditionVariable buffer_released_;
    /// The staging buffers that no thread holds, least recently released first.
    std::list<StagingBuffer> free_staging_buffers_ PTL_GUARDED_BY(mutex_);
    std::size_t staging_buffer_count_ PTL_GUARDED_BY(mutex_) = 0;  ///< Free and held.

    /// Set by the thread that allocates the bounce buffers, and cleared if that fails.
    std::atomic<bool> has_bounce_buffers_{false};
    HandlePool<std::byte*> bounce_buffers_;
};

}  // namespace PTL::detail
