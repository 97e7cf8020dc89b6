#pragma once

#include "PTL/gpu/Error.hh"
#include "gpu/backend/Backend.hh"
#include "gpu/memory/CachingAllocator.hh"

#include <cstddef>

namespace PTL::detail {

/// A `CachingAllocator` for the memory of one device, on a stream-ordered CUDA memory pool. CUDA
/// can give the pool's free memory to other libraries, but not the blocks in the cache.
///
/// A thread that constructs it or allocates from it must be bound to the device.
class DeviceAllocator final : public CachingAllocator {
public:
    /// `capacity_bytes` is the total memory of `device`.
    DeviceAllocator(Backend& backend, int device, std::size_t capacity_bytes);

    void trim() override;

    /// Bypasses the cache, and returns memory that only work on `stream` may use. Free it with
    /// `Backend::free_async`. Returns null if there is not enough memory.
    void* try_allocate_on_stream(StreamHandle stream, std::size_t size_bytes);

    gpu::Error make_out_of_memory_error() const;
    std::size_t get_capacity_bytes() const noexcept { return capacity_bytes_; }

private:
    void* try_allocate_uncached(std::size_t block_bytes) override;
    void free_uncached(void* memory) noexcept override;

    Backend& backend_;
    const int device_;
    const std::size_t capacity_bytes_;
    MemoryPoolHandle memory_pool_;
    StreamHandle stream_;  ///< Orders the allocations and frees of cacheable blocks.
};

}  // namespace PTL::detail
