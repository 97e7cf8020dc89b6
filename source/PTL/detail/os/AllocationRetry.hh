/// \file
/// Allocation that retries after `std::bad_alloc`.
///
/// Once the library has accepted work, it has no caller to which it could report a failed
/// allocation. The bookkeeping for such work therefore retries for up to two seconds, during which
/// other threads may free memory, and only then throws.
#pragma once

#include "PTL/detail/os/Config.hh"

#include <exception>
#include <memory>
#include <new>
#include <vector>

namespace PTL::detail {

/// Sleeps briefly after the allocation attempt numbered `attempt_index`, from 0, has failed.
/// Returns false if the caller should stop retrying.
PTL_API bool wait_before_allocation_retry(int attempt_index) noexcept;

/// Returns `fn()`, and repeats the call while it throws `std::bad_alloc`. Rethrows after two
/// seconds. `fn` must provide the strong exception guarantee.
template <class Fn>
PTL_INLINE decltype(auto) retry_on_bad_alloc(Fn fn) {
    for (int attempt_index = 0;; ++attempt_index) {
        try {
            return fn();
        } catch (const std::bad_alloc&) {
            if (!wait_before_allocation_retry(attempt_index)) throw;
        }
    }
}

/// A standard allocator that applies `retry_on_bad_alloc` to the stateless allocator `Upstream`.
template <class T, template <class> class Upstream = std::allocator>
struct RetryingAllocator {
    template <class Other>
    struct rebind {  // NOLINT(readability-identifier-naming)
        using other = RetryingAllocator<Other, Upstream>;
    };
    using value_type = T;

    RetryingAllocator() = default;
    template <class Other>
    RetryingAllocator(RetryingAllocator<Other, Upstream> /*other*/) noexcept {}

    T* allocate(std::size_t count) {
        return retry_on_bad_alloc([count] { return Upstream<T>().allocate(count); });
    }
    void deallocate(T* memory, std::size_t count) noexcept {
        Upstream<T>().deallocate(memory, count);
    }

    bool operator==(RetryingAllocator /*other*/) const noexcept { return true; }
    bool operator!=(RetryingAllocator /*other*/) const noexcept { return false; }
};

/// A `std::vector` that retries its allocations.
template <class T>
using RetryingVector = std::vector<T, RetryingAllocator<T>>;

/// Returns a pointer to `Exception(args...)`, and retries if its message cannot be allocated.
template <class Exception, class... Args>
std::exception_ptr create_exception_ptr(const Args&... args) noexcept {
    return std::make_exception_ptr(retry_on_bad_alloc([&] { return Exception(args...); }));
}

}  // namespace PTL::detail
