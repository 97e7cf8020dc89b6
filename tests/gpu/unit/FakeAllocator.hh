#pragma once

#include "gpu/memory/CachingAllocator.hh"

#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <utility>

namespace test {

/// A `CachingAllocator` that accounts for its blocks without allocating their size. It is not
/// thread-safe.
class FakeAllocator final : public PTL::detail::CachingAllocator {
public:
    explicit FakeAllocator(std::size_t max_small_bytes = SIZE_MAX,
                           std::size_t large_cache_limit_bytes = 0)
        : CachingAllocator(max_small_bytes, large_cache_limit_bytes) {}

    /// Returns the size that the base class requested for `memory`.
    std::size_t get_block_bytes(void* memory) const { return *blocks_.at(memory); }

    std::size_t capacity_bytes = SIZE_MAX;
    std::size_t allocated_bytes = 0;  ///< Of the blocks that are in use or cached.

private:
    void* try_allocate_uncached(std::size_t block_bytes) override {
        if (block_bytes > capacity_bytes - allocated_bytes) return nullptr;
        allocated_bytes += block_bytes;
        auto block = std::make_unique<std::size_t>(block_bytes);
        void* const memory = block.get();
        blocks_.emplace(memory, std::move(block));
        return memory;
    }

    void free_uncached(void* memory) noexcept override {
        allocated_bytes -= get_block_bytes(memory);
        blocks_.erase(memory);
    }

    /// Each block stores its nominal size.
    std::map<void*, std::unique_ptr<std::size_t>> blocks_;
};

}  // namespace test
