/// \file
/// Owning arrays in device memory and in pinned host memory.
#pragma once

#include "PTL/gpu/Error.hh"

#include <cstddef>
#include <memory>
#include <type_traits>
#include <utility>

namespace PTL::detail {

class CachingAllocator;

/// Retires an allocation, which returns to `allocator` when all earlier work items are complete.
struct AllocationDeleter {
    CachingAllocator* allocator = nullptr;
    std::size_t size_bytes = 0;
    int device = 0;
    PTL_API void operator()(void* memory) const noexcept;
};

using UniqueAllocation = std::unique_ptr<void, AllocationDeleter>;

// Both return a null allocation if `count` is 0, and throw `gpu::Error` on failure.
PTL_API UniqueAllocation allocate_device_memory(std::size_t count, std::size_t element_bytes);
PTL_API UniqueAllocation allocate_pinned_memory(std::size_t count, std::size_t element_bytes);

/// The members that `gpu::Buffer` and `gpu::PinnedBuffer` share.
template <class T>
class BufferBase {
    static_assert(std::is_trivially_copyable_v<T>,
                  "the element type of a buffer must be trivially copyable, because its elements "
                  "are never constructed or destroyed");

public:
    /// Returns a pointer to the first element, or null if the buffer is empty.
    T* data() noexcept { return static_cast<T*>(allocation_.get()); }
    /// Returns a pointer to the first element, or null if the buffer is empty.
    const T* data() const noexcept { return static_cast<const T*>(allocation_.get()); }
    /// Returns the number of elements.
    std::size_t size() const noexcept {
        return allocation_ ? get_deleter().size_bytes / sizeof(T) : 0;
    }
    /// Returns true if the buffer has no elements, as after it has been moved from.
    bool empty() const noexcept { return !allocation_; }

protected:
    BufferBase() = default;
    explicit BufferBase(UniqueAllocation allocation) noexcept
        : allocation_(std::move(allocation)) {}

    const AllocationDeleter& get_deleter() const noexcept { return allocation_.get_deleter(); }

private:
    UniqueAllocation allocation_;
};

}  // namespace PTL::detail

namespace PTL::gpu {

/// An uninitialized, move-only array in device memory, allocated from a caching pool. `T` must be
/// trivially copyable. It has `data()`, `size()` and `empty()`, like `std::vector`.
///
/// The destructor never blocks. The memory is reused only after all work items that were submitted
/// before the destruction are complete, so this function body is safe:
///
/// \code
/// PTL::gpu::Buffer<float> samples(count);
/// auto uploaded = PTL::gpu::copy(samples.data(), host.data(), count);
/// return PTL::gpu::sum(samples.data(), count, uploaded);
/// \endcode
template <class T>
class Buffer : public detail::BufferBase<T> {
public:
    /// Creates an empty buffer, which needs no device.
    Buffer() = default;

    /// Allocates `count` elements on the calling thread's device. Throws `Error` if there is no
    /// device or not enough memory.
    explicit Buffer(std::size_t count)
        : detail::BufferBase<T>(detail::allocate_device_memory(count, sizeof(T))) {}

    /// Returns the ordinal of the device that owns the memory.
    int device() const noexcept { return this->get_deleter().device; }
};

/// An uninitialized, move-only array in page-locked host memory. Every device can copy it by DMA
/// without staging, and kernels can access it directly. It has `data()`, `size()` and `empty()`,
/// and defers the reuse of its memory as `Buffer` does.
///
/// \code
/// PTL::gpu::PinnedBuffer<float> samples(count);
/// std::fill(samples.begin(), samples.end(), 1.0F);
/// auto uploaded = PTL::gpu::copy(buffer.data(), samples.data(), count);
/// \endcode
template <class T>
class PinnedBuffer : public detail::BufferBase<T> {
public:
    /// Creates an empty buffer, which needs no device.
    PinnedBuffer() = default;

    /// Allocates `count` elements. Throws `Error` if there is no device or not enough memory.
    explicit PinnedBuffer(std::size_t count)
        : detail::BufferBase<T>(detail::allocate_pinned_memory(count, sizeof(T))) {}

    /// Returns the element at `index`, without a bounds check.
    T& operator[](std::size_t index) noexcept { return this->data()[index]; }
    /// Returns the element at `index`, without a bounds check.
    const T& operator[](std::size_t index) const noexcept { return this->data()[index]; }

    /// Returns an iterator to the first element.
    T* begin() noexcept { return this->data(); }
    /// Returns an iterator past the last element.
    T* end() noexcept { return begin() + this->size(); }
    /// Returns an iterator to the first element.
    const T* begin() const noexcept { return this->data(); }
    /// Returns an iterator past the last element.
    const T* end() const noexcept { return begin() + this->size(); }
};

/// Releases the cached memory of destroyed buffers to the driver. It may block until running
/// kernels are complete. Throws `Error` if there is no device.
PTL_API void release_unused_memory();

}  // namespace PTL::gpu
