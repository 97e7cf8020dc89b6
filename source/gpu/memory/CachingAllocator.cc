#include "gpu/memory/CachingAllocator.hh"

#include "PTL/detail/os/Assert.hh"
#include "PTL/detail/support/Math.hh"
#include "gpu/Tuning.hh"

#include <algorithm>
#include <bit>
#include <utility>

namespace PTL::detail {

void* CachingAllocator::try_allocate_cached(std::size_t size_bytes) noexcept {
    PTL_ASSERT(size_bytes != 0);
    const std::size_t block_bytes = compute_block_bytes(size_bytes);
    const LockGuard lock(lock_);
    const auto entry = cached_blocks_.find(block_bytes);
    if (entry == cached_blocks_.end() || entry->second.empty()) return nullptr;
    RetryingVector<void*>& free_list = entry->second;
    void* const memory = free_list.back();
    free_list.pop_back();
    // Large sizes are not rounded, so their empty lists would accumulate without bound.
    if (free_list.empty() && !is_small(size_bytes)) cached_blocks_.erase(entry);
    cached_bytes_ -= block_bytes;
    return memory;
}

void* CachingAllocator::try_allocate(std::size_t size_bytes) {
    if (void* const memory = try_allocate_cached(size_bytes)) return memory;
    UniqueLock lock(lock_);
    const bool should_flush = cached_bytes_ > gpu_tuning::cache_flush_threshold_bytes;
    lock.unlock();
    if (should_flush) flush_cache();

    const std::size_t block_bytes = compute_block_bytes(size_bytes);
    if (void* const memory = try_allocate_uncached(block_bytes)) return memory;
    flush_cache();
    return try_allocate_uncached(block_bytes);
}

void CachingAllocator::release(void* memory, std::size_t size_bytes) noexcept {
    PTL_ASSERT(memory != nullptr && size_bytes != 0);
    const std::size_t block_bytes = compute_block_bytes(size_bytes);
    UniqueLock lock(lock_);
    if (!is_small(size_bytes) && cached_bytes_ + block_bytes > large_cache_limit_bytes_) {
        lock.unlock();
        return free_uncached(memory);
    }
    cached_blocks_[block_bytes].push_back(memory);
    cached_bytes_ += block_bytes;
}

void CachingAllocator::trim() {
    flush_cache();
}

/// Rounds a small size up to its size class, so that requests of similar size share a free list.
/// The classes are the multiples of 256 bytes up to 4 KiB, and then eight for each power of two.
std::size_t CachingAllocator::compute_block_bytes(std::size_t size_bytes) const noexcept {
    if (!is_small(size_bytes)) return size_bytes;
    constexpr std::size_t min_step_bytes = 256;
    constexpr std::size_t classes_per_power_of_two = 8;
    const std::size_t step_bytes =
        std::max(min_step_bytes, std::bit_floor(size_bytes) / classes_per_power_of_two);
    return ceil_div(size_bytes, step_bytes) * step_bytes;
}

void CachingAllocator::flush_cache() noexcept {
    const LockGuard flush_lock(flush_mutex_);
    UniqueLock lock(lock_);
    const auto flushed_blocks = std::exchange(cached_blocks_, {});
    cached_bytes_ = 0;
    lock.unlock();
    for (const auto& [block_bytes, free_list] : flushed_blocks) {
        for (void* const memory : free_list) free_uncached(memory);
    }
}

}  // namespace PTL::detail
