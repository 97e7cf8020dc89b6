#include "gpu/memory/DeviceAllocator.hh"

#include "gpu/Tuning.hh"
#include "gpu/backend/DeviceGuard.hh"

#include <format>

namespace PTL::detail {

DeviceAllocator::DeviceAllocator(Backend& backend, int device, std::size_t capacity_bytes)
    : CachingAllocator(gpu_tuning::max_small_buffer_bytes,
                       capacity_bytes / gpu_tuning::large_cache_divisor),
      backend_(backend),
      device_(device),
      capacity_bytes_(capacity_bytes),
      memory_pool_(backend.create_memory_pool(device)),
      stream_(backend.create_stream()) {}

void DeviceAllocator::trim() {
    CachingAllocator::trim();
    const DeviceGuard device_guard(backend_, device_);
    backend_.synchronize(stream_);
    backend_.trim_memory_pool(memory_pool_);
}

void* DeviceAllocator::try_allocate_on_stream(StreamHandle stream, std::size_t size_bytes) {
    if (size_bytes > capacity_bytes_) return nullptr;
    void* const memory = backend_.try_allocate_async(memory_pool_, size_bytes, stream);
    // A failed allocation may leave all free memory of the device reserved by the pool.
    if (!memory) trim();
    return memory;
}

gpu::Error DeviceAllocator::make_out_of_memory_error() const {
    return gpu::Error{
        std::format("out of memory; the total memory of the device is {} bytes", capacity_bytes_)};
}

void* DeviceAllocator::try_allocate_uncached(std::size_t block_bytes) {
    void* const memory = try_allocate_on_stream(stream_, block_bytes);
    backend_.synchronize(stream_);  // Other streams may use the block only after this.
    return memory;
}

void DeviceAllocator::free_uncached(void* memory) noexcept {
    try {
        const DeviceGuard device_guard(backend_, device_);
        backend_.free_async(memory, stream_);
    } catch (const gpu::Error&) {
        return;  // The context is lost, so its memory cannot be freed or used again.
    }
}

}  // namespace PTL::detail
