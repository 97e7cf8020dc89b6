#pragma once

#include "gpu/backend/Backend.hh"
#include "gpu/memory/CachingAllocator.hh"

#include <cstddef>
#include <cstdint>

namespace PTL::detail {

/// A `CachingAllocator` for page-locked host memory. It caches blocks of every size, because
/// freeing pinned memory waits for all running kernels.
class PinnedAllocator final : public CachingAllocator {
public:
    explicit PinnedAllocator(Backend& backend) noexcept
        : CachingAllocator(/*max_small_bytes=*/SIZE_MAX, /*large_cache_limit_bytes=*/0),
          backend_(backend) {}

private:
    void* try_allocate_uncached(std::size_t block_bytes) override {
        return backend_.try_allocate_pinned(block_bytes);
    }
    void free_uncached(void* memory) noexcept override { backend_.free_pinned(memory); }

    Backend& backend_;
};

}  // namespace PTL::detail
