/// \file
/// An allocator for small objects that one thread creates and another destroys, such as future
/// states and large closures. With `malloc`, the two threads would contend for an arena lock.
#pragma once

#include "PTL/detail/os/Config.hh"

#include <cstddef>
#include <new>

namespace PTL::detail {

/// Returns `size_bytes` of memory with the alignment of `operator new`. Sizes above 4 KiB are
/// forwarded to `operator new`. Throws `std::bad_alloc`.
PTL_API void* allocate_small_object(std::size_t size_bytes);

/// Releases `memory`, which any thread may have obtained from `allocate_small_object(size_bytes)`.
PTL_API void deallocate_small_object(void* memory, std::size_t size_bytes) noexcept;

/// Enables `trim_central_cache` on the calling thread. Call it after releasing a task's closure,
/// because completed tasks must not retain memory once the pool is idle.
PTL_API void request_cache_trim() noexcept;

/// Frees one batch of the central cache and returns true, if the calling thread has called
/// `request_cache_trim`. Returns false, and clears the request, once the cache is empty.
/// An idle worker calls it repeatedly before it parks.
bool trim_central_cache() noexcept;

/// A base class that makes `new` and `delete` use the small-object allocator. Over-aligned types
/// use the global operators.
struct SmallObject {
    // NOLINTNEXTLINE(misc-new-delete-overloads): the matching `operator delete` is the sized one.
    static void* operator new(std::size_t size_bytes) { return allocate_small_object(size_bytes); }
    static void operator delete(void* memory, std::size_t size_bytes) noexcept {
        deallocate_small_object(memory, size_bytes);
    }

    static void* operator new(std::size_t size_bytes, std::align_val_t alignment) {
        return ::operator new(size_bytes, alignment);
    }
    static void operator delete(void* memory, std::align_val_t alignment) noexcept {
        ::operator delete(memory, alignment);
    }
};

/// Adapts the small-object allocator for `std::allocate_shared` and `RetryingAllocator`. `T` must
/// not be over-aligned.
template <class T>
struct SmallObjectStlAllocator {
    using value_type = T;

    SmallObjectStlAllocator() = default;
    template <class Other>
    SmallObjectStlAllocator(SmallObjectStlAllocator<Other> /*other*/) noexcept {}

    T* allocate(std::size_t count) {
        static_assert(alignof(T) <= alignof(std::max_align_t), "T must not be over-aligned");
        return static_cast<T*>(allocate_small_object(count * sizeof(T)));
    }
    void deallocate(T* memory, std::size_t count) noexcept {
        deallocate_small_object(memory, count * sizeof(T));
    }
};

}  // namespace PTL::detail
