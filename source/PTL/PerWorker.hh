/// \file
/// `PTL::PerWorker`: thread-local values that can be enumerated and combined.
#pragma once

#include "PTL/detail/scheduler/ThreadContext.hh"

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <type_traits>
#include <utility>

namespace PTL {
inline namespace v4 {

/// A separate `T` for each thread that calls `local`, aligned to a cache line. It corresponds to
/// oneTBB's `combinable`.
///
/// \code
/// PTL::PerWorker<long> hit_counts;
/// PTL::parallel_for(pool, rays, [&](const Ray& ray) { hit_counts.local() += trace(ray); });
/// long total = hit_counts.combine(std::plus<>{});
/// \endcode
///
/// Any number of threads may call `local` concurrently, but not concurrently with another member.
/// Which thread processes which item varies between runs, so a floating-point total can vary too;
/// `parallel_reduce` is deterministic.
template <class T>
class PerWorker {
public:
    /// Initializes each thread's value to `T()`.
    PerWorker() : factory_([] { return T(); }) {}
    /// Initializes each thread's value to a copy of `initial`.
    explicit PerWorker(T initial) : factory_([initial = std::move(initial)] { return initial; }) {}
    /// Initializes each thread's value to `factory()`, which threads may call concurrently.
    template <class Factory, class = std::enable_if_t<std::is_invocable_v<const Factory&>>>
    explicit PerWorker(Factory factory) : factory_(std::move(factory)) {}

    /// Destroys all values.
    ~PerWorker() { clear(); }

    /// A `PerWorker` cannot be copied or moved.
    PerWorker(const PerWorker&) = delete;
    /// A `PerWorker` cannot be assigned.
    PerWorker& operator=(const PerWorker&) = delete;

    /// Returns the calling thread's value, which the first call creates. A new thread may receive
    /// the value of a thread that has exited.
    T& local() {
        const void* const thread_key = &detail::thread_context;
        std::atomic<Entry*>& bucket = buckets_[compute_bucket_index(thread_key)];
        for (Entry* entry = bucket.load(); entry; entry = entry->next) {
            if (PTL_LIKELY(entry->thread_key == thread_key)) return entry->value;
        }
        return insert_entry(bucket, thread_key);
    }

    /// Calls `fn(T&)` for each value, in unspecified order.
    template <class Fn>
    void for_each(Fn fn) {
        for (std::atomic<Entry*>& bucket : buckets_) {
            for (Entry* entry = bucket.load(); entry; entry = entry->next) fn(entry->value);
        }
    }

    /// Calls `fn(const T&)` for each value, in unspecified order.
    template <class Fn>
    void for_each(Fn fn) const {
        const_cast<PerWorker&>(*this).for_each([&fn](const T& value) { fn(value); });
    }

    /// Returns the values folded with `op(T, const T&)`, in unspecified order. Returns an initial
    /// value if no thread has called `local`.
    template <class Op>
    T combine(Op op) const {
        const T* first = nullptr;
        for_each([&](const T& value) { first = first ? first : &value; });
        T total = first ? *first : factory_();
        for_each([&](const T& value) {
            if (&value != first) total = static_cast<T>(op(std::move(total), value));
        });
        return total;
    }

    /// Destroys all values. The next call of `local` on each thread creates a new one.
    void clear() noexcept {
        for (std::atomic<Entry*>& bucket : buckets_) {
            if (!bucket.load()) continue;
            for (Entry* entry = bucket.exchange(nullptr); entry;)
                delete std::exchange(entry, entry->next);
        }
    }

private:
    // The values are in a lock-free hash table with a fixed bucket count and insert-only chains.
    // A thread's key is the address of its `thread_context`.
    static constexpr unsigned bucket_index_bits = 7;

    struct Entry {
        const void* thread_key;
        Entry* next;
        // Other threads read the fields above, so `value` starts on another cache line.
        alignas(detail::cache_line_bytes) alignas(T) T value;
    };

    /// Fibonacci hashing: the top bits of the key's product with 2^64 / golden ratio.
    static std::size_t compute_bucket_index(const void* thread_key) noexcept {
        const auto address =
            static_cast<std::uint64_t>(reinterpret_cast<std::uintptr_t>(thread_key));
        return static_cast<std::size_t>((address * 0x9E3779B97F4A7C15) >> (64 - bucket_index_bits));
    }

    PTL_NOINLINE T& insert_entry(std::atomic<Entry*>& bucket, const void* thread_key) {
        auto* const entry = new Entry{thread_key, bucket.load(), factory_()};
        while (!bucket.compare_exchange_weak(entry->next, entry)) continue;
        return entry->value;
    }

    std::function<T()> factory_;
    std::array<std::atomic<Entry*>, std::size_t{1} << bucket_index_bits> buckets_{};
};

}  // namespace v4
}  // namespace PTL
