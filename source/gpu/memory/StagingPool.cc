#include "gpu/memory/StagingPool.hh"

#include "PTL/gpu/Error.hh"
#include "gpu/backend/DeviceGuard.hh"

#include <algorithm>
#include <exception>
#include <format>

namespace PTL::detail {

StagingPool::StagingBufferGuard::StagingBufferGuard(StagingPool& pool) : pool_(pool) {
    UniqueLock lock(pool.mutex_);
    std::list<StagingBuffer>& free_buffers = pool.free_staging_buffers_;
    while (free_buffers.empty() && pool.staging_buffer_count_ == gpu_tuning::staging_buffer_count)
        pool.buffer_released_.wait(lock);

    const auto idle_buffer = std::ranges::find_if(free_buffers, [&](const StagingBuffer& buffer) {
        return !buffer.last_use_event || pool.backend_.query_event(buffer.last_use_event);
    });
    if (idle_buffer != free_buffers.end()) {
        buffer_node_.splice(buffer_node_.end(), free_buffers, idle_buffer);
    } else if (pool.staging_buffer_count_ < gpu_tuning::staging_buffer_count) {
        buffer_node_.emplace_back();
        ++pool.staging_buffer_count_;
    } else {
        buffer_node_.splice(buffer_node_.end(), free_buffers, free_buffers.begin());
    }
}

StagingPool::StagingBufferGuard::~StagingBufferGuard() {
    const LockGuard lock(pool_.mutex_);
    pool_.free_staging_buffers_.splice(pool_.free_staging_buffers_.end(), buffer_node_);
    pool_.buffer_released_.notify_one();
}

const StagingPool::StagingBuffer& StagingPool::StagingBufferGuard::wait_for_buffer() {
    Backend& backend = pool_.backend_;
    StagingBuffer& buffer = buffer_node_.front();
    if (!buffer.memory) buffer.memory = backend.try_allocate_pinned(staging_buffer_bytes);
    if (!buffer.memory) {
        throw gpu::Error(std::format("out of pinned host memory for a staging buffer of {} bytes",
                                     staging_buffer_bytes));
    }
    if (!buffer.last_use_event) buffer.last_use_event = backend.create_event();
    backend.synchronize(buffer.last_use_event);
    return buffer;
}

StagingPool::BounceBuffer StagingPool::try_acquire_bounce_buffer() noexcept {
    if (!has_bounce_buffers_.load() && !has_bounce_buffers_.exchange(true))
        has_bounce_buffers_.store(try_allocate_bounce_buffers());
    return {bounce_buffers_.try_acquire(), {this}};
}

bool StagingPool::try_allocate_bounce_buffers() noexcept {
    try {
        const DeviceGuard device_guard(backend_, device_);
        auto* const memory = static_cast<std::byte*>(
            backend_.try_allocate_pinned(gpu_tuning::bounce_buffer_count * bounce_buffer_bytes));
        if (!memory) return false;
        for (std::size_t i = 0; i < gpu_tuning::bounce_buffer_count; ++i)
            bounce_buffers_.release(memory + (i * bounce_buffer_bytes));
        return true;
    } catch (const std::exception&) {
        // The download then uses a staging buffer, where an error is reported through its future.
        return false;
    }
}

}  // namespace PTL::detail
