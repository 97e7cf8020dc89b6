// A size-class allocator with thread caches and a central cache, in the style of TCMalloc.
//
// Each block comes from `operator new` and has the size of its class. A thread allocates from and
// deallocates to its own `ThreadCache` without synchronization. A thread that deallocates more than
// it allocates moves full batches to the `CentralCache`, and a thread whose cache is empty takes
// them from there. So a producer and a consumer synchronize once for each batch.

#include "PTL/detail/support/SmallObjectAllocator.hh"

#include "PTL/detail/os/Mutex.hh"
#include "PTL/detail/support/SpinLock.hh"
#include "os/CpuHints.hh"
#include "os/Fork.hh"
#include "os/ThreadLocal.hh"

#include <algorithm>
#include <array>
#include <utility>

#ifndef __has_feature
#define __has_feature(feature) 0  // NOLINT(bugprone-reserved-identifier)
#endif

namespace PTL::detail {
namespace {

#if defined(__SANITIZE_ADDRESS__) || __has_feature(address_sanitizer)
/// Nothing is cached, because reuse would hide errors from AddressSanitizer.
constexpr std::size_t max_cached_bytes = 0;
#else
/// Nothing is cached on systems where a thread cannot free its cache when it exits.
constexpr std::size_t max_cached_bytes =
    os::can_destructors_read_thread_locals ? 64 * cache_line_bytes : 0;
#endif

/// The block size of each size class, in cache lines. Class 0 serves requests for 0 bytes.
constexpr std::array<std::uint8_t, 15> size_class_lines{1, 1,  2,  3,  4,  5,  6, 7,
                                                        8, 12, 16, 24, 32, 48, 64};
constexpr std::size_t size_class_count = size_class_lines.size();
/// Up to this class, the index of a class is the number of cache lines in the request.
constexpr std::size_t max_linear_class = 8;
/// The central cache frees further batches once it holds this much.
constexpr std::size_t max_central_cache_bytes = std::size_t{8} << 20;

/// This is on the fast path, and `size_bytes` is small, so it omits the zero test of `ceil_div`.
constexpr std::size_t get_line_count(std::size_t size_bytes) noexcept {
    return (size_bytes + cache_line_bytes - 1) / cache_line_bytes;
}

/// Returns true if the size class of `size_bytes` is `get_line_count(size_bytes)`.
constexpr bool has_linear_class(std::size_t size_bytes) noexcept {
    return size_bytes <= std::min(max_cached_bytes, max_linear_class * cache_line_bytes);
}

/// Returns the smallest class whose blocks hold `size_bytes`.
std::size_t get_size_class(std::size_t size_bytes) noexcept {
    PTL_ASSERT(size_bytes <= max_cached_bytes);
    const std::size_t line_count = get_line_count(size_bytes);
    if (has_linear_class(size_bytes)) return line_count;
    const auto* const first = size_class_lines.data();
    return static_cast<std::size_t>(std::lower_bound(first, &size_class_lines.back(), line_count) -
                                    first);
}

constexpr std::size_t get_block_bytes(std::size_t size_class) noexcept {
    return size_class_lines[size_class] * cache_line_bytes;
}

/// Returns the number of blocks in a full batch.
constexpr std::uint32_t get_batch_size(std::size_t size_class) noexcept {
    return size_class <= max_linear_class ? 32 : 8;
}

constexpr std::size_t get_batch_bytes(std::size_t size_class) noexcept {
    return get_block_bytes(size_class) * get_batch_size(size_class);
}

/// The header that is stored in each free block.
struct FreeBlock {
    FreeBlock* next_block;
    FreeBlock* next_batch;  ///< Valid only in the first block of a batch in the central cache.
};

void free_blocks(FreeBlock* list) noexcept {
    while (list) ::operator delete(std::exchange(list, list->next_block));
}

/// A stack of full batches for each size class. Any thread may call either function.
///
/// `lock_` is a leaf lock. It protects `cached_bytes_` and all writes of `batches_`, and it
/// publishes the batches, so those writes are relaxed.
class CentralCache {
public:
    /// Takes ownership of the full `batch`, and frees it if the cache is at its limit.
    void push_batch(std::size_t size_class, FreeBlock* batch) noexcept {
        UniqueLock lock(lock_);
        if (cached_bytes_ >= max_central_cache_bytes) {
            lock.unlock();
            return free_blocks(batch);
        }
        cached_bytes_ += get_batch_bytes(size_class);
        batch->next_batch = batches_[size_class].load();
        batches_[size_class].store(batch, std::memory_order_relaxed);
    }

    /// Returns a full batch, or null if there is none of `size_class`.
    FreeBlock* try_pop_batch(std::size_t size_class) noexcept {
        if (!batches_[size_class].load()) return nullptr;
        const LockGuard lock(lock_);
        FreeBlock* const batch = batches_[size_class].load();
        if (!batch) return nullptr;
        PTL_ASSERT(cached_bytes_ >= get_batch_bytes(size_class));
        cached_bytes_ -= get_batch_bytes(size_class);
        batches_[size_class].store(batch->next_batch, std::memory_order_relaxed);
        return batch;
    }

private:
    SpinLock lock_;
    std::size_t cached_bytes_ PTL_GUARDED_BY(lock_) = 0;
    /// Atomic so that an empty stack can be detected without the lock.
    std::array<std::atomic<FreeBlock*>, size_class_count> batches_{};
};

os::ForkSafeSingleton<CentralCache> central_cache;

/// One thread's free blocks of one size class.
struct FreeList {
    PTL_INLINE void* pop_block() noexcept {
        PTL_ASSERT(active_list && active_count != 0);
        --active_count;
        return std::exchange(active_list, active_list->next_block);
    }

    PTL_INLINE void push_block(void* memory) noexcept {
        active_list = ::new (memory) FreeBlock{.next_block = active_list, .next_batch = nullptr};
        ++active_count;
    }

    /// At most one batch of blocks, on which allocation and deallocation operate.
    FreeBlock* active_list;
    std::uint32_t active_count;
    /// If true, the blocks of `active_list` are probably in another CPU's cache. Each allocation
    /// then takes the slow path, which prefetches the next block.
    bool is_from_central_cache;
    /// A full batch or null. It keeps a thread that alternates between allocation and deallocation
    /// at a batch boundary from using the central cache each time.
    FreeBlock* spare_batch;
};

/// It is trivial and zero-initialized, so that an access needs no initialization check.
struct ThreadCache {
    enum class State { uninitialized, active, destroyed };

    State state;
    bool is_trim_requested;
    std::array<FreeList, size_class_count> free_lists;
};

thread_local ThreadCache thread_cache;

/// Frees the thread's cached blocks when the thread exits.
struct ThreadCacheCleanup {
    ~ThreadCacheCleanup() {
        for (const FreeList& free_list : thread_cache.free_lists) {
            free_blocks(free_list.active_list);
            free_blocks(free_list.spare_batch);
        }
        thread_cache = {};
        thread_cache.state = ThreadCache::State::destroyed;
    }
};

PTL_NOINLINE bool try_activate_thread_cache_slow_path() noexcept {
    if (thread_cache.state == ThreadCache::State::destroyed) return false;
    os::get_thread_local<ThreadCacheCleanup>();
    thread_cache.state = ThreadCache::State::active;
    return true;
}

/// Returns false if the thread is exiting and has already freed its cache. The destructors of other
/// thread-locals may still allocate and deallocate after that, and bypass the caches.
bool try_activate_thread_cache() noexcept {
    return PTL_LIKELY(thread_cache.state == ThreadCache::State::active) ||
           try_activate_thread_cache_slow_path();
}

PTL_NOINLINE void* allocate_slow_path(std::size_t size_bytes) {
    if (size_bytes > max_cached_bytes) return ::operator new(size_bytes);
    const std::size_t size_class = get_size_class(size_bytes);
    FreeList& free_list = thread_cache.free_lists[size_class];
    if (!free_list.active_list) {
        free_list.active_list = std::exchange(free_list.spare_batch, nullptr);
        free_list.is_from_central_cache = !free_list.active_list;
        if (!free_list.active_list && try_activate_thread_cache())
            free_list.active_list = central_cache.get().try_pop_batch(size_class);
        if (!free_list.active_list) {
            free_list.is_from_central_cache = false;
            return ::operator new(get_block_bytes(size_class));
        }
        free_list.active_count = get_batch_size(size_class);
    }
    void* const memory = free_list.pop_block();
    if (free_list.active_list) {
        os::prefetch_for_write(free_list.active_list,
                               get_block_bytes(std::min(size_class, max_linear_class)));
    }
    return memory;
}

PTL_NOINLINE void deallocate_slow_path(void* memory, std::size_t size_bytes) noexcept {
    if (size_bytes > max_cached_bytes || !try_activate_thread_cache())
        return ::operator delete(memory);
    const std::size_t size_class = get_size_class(size_bytes);
    FreeList& free_list = thread_cache.free_lists[size_class];
    if (free_list.active_count == get_batch_size(size_class)) {
        FreeBlock* const surplus_batch =
            std::exchange(free_list.spare_batch, std::exchange(free_list.active_list, nullptr));
        free_list.active_count = 0;
        if (surplus_batch) central_cache.get().push_batch(size_class, surplus_batch);
    }
    free_list.push_block(memory);
}

}  // namespace

void* allocate_small_object(std::size_t size_bytes) {
    if (PTL_UNLIKELY(!has_linear_class(size_bytes))) return allocate_slow_path(size_bytes);
    FreeList& free_list = thread_cache.free_lists[get_line_count(size_bytes)];
    return PTL_LIKELY(free_list.active_list && !free_list.is_from_central_cache)
               ? free_list.pop_block()
               : allocate_slow_path(size_bytes);
}

void deallocate_small_object(void* memory, std::size_t size_bytes) noexcept {
    PTL_ASSERT(memory);
    if (PTL_UNLIKELY(!has_linear_class(size_bytes) ||
                     thread_cache.state != ThreadCache::State::active))
        return deallocate_slow_path(memory, size_bytes);
    FreeList& free_list = thread_cache.free_lists[get_line_count(size_bytes)];
    if (PTL_UNLIKELY(free_list.active_count == get_batch_size(max_linear_class)))
        return deallocate_slow_path(memory, size_bytes);
    free_list.push_block(memory);
}

void request_cache_trim() noexcept {
    thread_cache.is_trim_requested = true;
}

bool trim_central_cache() noexcept {
    if (!thread_cache.is_trim_requested) return false;
    for (std::size_t size_class = 0; size_class < size_class_count; ++size_class) {
        if (FreeBlock* const batch = central_cache.get().try_pop_batch(size_class)) {
            free_blocks(batch);
            return true;
        }
    }
    thread_cache.is_trim_requested = false;
    return false;
}

}  // namespace PTL::detail
