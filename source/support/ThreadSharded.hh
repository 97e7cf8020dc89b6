/// \file
/// Sharding of shared state by thread.
#pragma once

#include "PTL/detail/os/Config.hh"

#include <algorithm>
#include <array>
#include <atomic>
#include <cstddef>

namespace PTL::detail {

/// The number of indices that `get_thread_shard_index` has assigned.
inline std::atomic<std::size_t> indexed_thread_count{0};

/// Returns the calling thread's index. Threads are numbered from 0 in the order of their first
/// call. Each shared library has its own numbering, so a `ThreadSharded` must not be used by two.
inline std::size_t get_thread_shard_index() noexcept {
    static thread_local const std::size_t index = indexed_thread_count++;
    return index;
}

/// `ShardCount` values of type `T` on separate cache lines. Each thread always uses the same one,
/// which avoids contention and false sharing.
///
/// Threads share a shard once more than `ShardCount` have been numbered, so `T` must be
/// thread-safe. Unlike a thread-local, a shard outlives its thread and is visible to other threads.
template <class T, std::size_t ShardCount = 256>
class ThreadSharded {
public:
    /// Returns the calling thread's shard.
    T& get_local_shard() noexcept { return shards_[get_thread_shard_index() % ShardCount].value; }

    /// Calls `visitor(T&)` for every shard that a thread may have used.
    template <class Visitor>
    void for_each(Visitor visitor) {
        const std::size_t used_count = std::min(indexed_thread_count.load(), ShardCount);
        for (std::size_t index = 0; index < used_count; ++index) visitor(shards_[index].value);
    }

private:
    struct alignas(cache_line_bytes) Shard {
        T value{};
    };

    std::array<Shard, ShardCount> shards_;
};

}  // namespace PTL::detail
