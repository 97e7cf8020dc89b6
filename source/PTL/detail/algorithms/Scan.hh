// See "Scan" in docs/architecture/algorithms.md.
#pragma once

#include "PTL/detail/algorithms/Accumulator.hh"
#include "PTL/detail/algorithms/ParallelLoop.hh"
#include "PTL/detail/os/Assert.hh"
#include "PTL/detail/os/Mutex.hh"
#include "PTL/detail/support/IndexRange.hh"
#include "PTL/detail/support/Math.hh"
#include "PTL/detail/support/SpinLock.hh"

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <optional>
#include <type_traits>
#include <utility>
#include <vector>

namespace PTL::detail {

/// One call of a parallel scan, in tiles. Each tile is reduced to its aggregate, and is written
/// once the aggregates of all earlier tiles are known. Inputs that fit in the caches use
/// reduce-then-scan, and larger ones a single-pass chained scan. The tile length depends only on
/// the input's length and type, so the results are deterministic.
///
/// The caller of `run` and the helpers of its loops share the object. In the single-pass scan,
/// `prefix_lock_` protects `last_prefix_index_` and the tiles. A tile's exclusive prefix does not
/// change once it is set, and is then read without the lock.
template <bool Inclusive, class T, class Input, class Output, class Op>
class Scan {
public:
    /// `element_count` must not be 0. `initial` is empty for an inclusive scan.
    Scan(Input input, std::uint64_t element_count, Output output, std::optional<T> initial,
         const Op& op)
        : input_(input),
          output_(output),
          op_(op),
          element_count_(element_count),
          tile_length_(compute_tile_length(element_count)),
          tiles_(ceil_div(element_count, tile_length_)) {
        PTL_ASSERT(element_count != 0);
        tiles_[0].exclusive_prefix = std::move(initial);
    }

    void run(Scheduler& scheduler) {
        const std::size_t participant_count = get_participant_count(scheduler, tiles_.size());
        if (tiles_.size() == 1) return write_tile(0);
        if (element_count_ <= participant_count * core_cache_bytes / sizeof(T))
            return run_in_two_passes(scheduler);
        run_in_one_pass(scheduler, participant_count);
    }

private:
    /// The assumed size of one core's cache. Benchmark rows: scans of 200k and of 32M elements.
    static constexpr std::size_t core_cache_bytes = std::size_t{1} << 20;
    /// Benchmark rows: scans of 4,096 elements (one tile) and of 32M elements.
    static constexpr std::uint64_t max_tile_bytes = std::uint64_t{64} << 10;

    struct Tile {
        /// The sum of the tile's elements, until `propagate_prefixes` consumes it.
        std::optional<T> aggregate;
        /// The sum of all earlier elements. Empty for the first tile of an inclusive scan.
        std::optional<T> exclusive_prefix;
    };

    /// The tiles that one participant has reduced and not yet written, in ascending order.
    struct alignas(cache_line_bytes) DeferredTiles {
        std::vector<std::size_t> indices;
    };

    static std::uint64_t compute_tile_length(std::uint64_t element_count) noexcept {
        const std::uint64_t max_length = ceil_div(max_tile_bytes, std::uint64_t{sizeof(T)});
        // Scanning so few numbers serially is faster than distributing them.
        if (std::is_arithmetic_v<T> && element_count <= max_length) return max_length;
        return std::min(max_length, 4 * approximate_sqrt(element_count));
    }

    /// Reduce-then-scan. A worker tends to get the same participant index in both loops, so the
    /// second loop finds its tiles in the cache.
    void run_in_two_passes(Scheduler& scheduler) PTL_NO_THREAD_SAFETY_ANALYSIS {
        run_loop(scheduler, tiles_.size(), [this](std::uint64_t from, std::uint64_t to) {
            for (; from != to; ++from) tiles_[from].aggregate = compute_aggregate(from);
        });
        propagate_prefixes();  // No helper is running, so this needs no lock.
        run_loop(scheduler, tiles_.size(), [this](std::uint64_t from, std::uint64_t to) {
            for (; from != to; ++from) write_tile(from);
        });
    }

    /// Single-pass chained scan. Participants take the tiles in order, and write each one while it
    /// is still in their cache. No participant waits for a prefix: a second loop writes the tiles
    /// that are still deferred after the first.
    void run_in_one_pass(Scheduler& scheduler, std::size_t participant_count) {
        std::vector<DeferredTiles> deferred(participant_count);
        run_loop(scheduler, tiles_.size(), participant_count,
                 [&](std::uint64_t from, std::uint64_t to, std::size_t participant_index) {
                     for (; from != to; ++from) process_next_tile(deferred[participant_index]);
                 });

        std::vector<std::size_t> unwritten;
        for (const DeferredTiles& tiles : deferred)
            unwritten.insert(unwritten.end(), tiles.indices.begin(), tiles.indices.end());
        run_loop(scheduler, unwritten.size(), [&](std::uint64_t from, std::uint64_t to) {
            for (; from != to; ++from) write_tile(unwritten[from]);
        });
    }

    template <class Right>
    T apply_op(T&& left, Right&& right) const {
        return apply_binary_op(op_, std::move(left), std::forward<Right>(right));
    }

    /// Reduces the next unclaimed tile and adds it to `deferred`. Then writes and removes each tile
    /// of `deferred` whose exclusive prefix is known.
    void process_next_tile(DeferredTiles& deferred) {
        const std::size_t tile_index = next_tile_index_++;
        deferred.indices.push_back(tile_index);
        std::optional<T> aggregate = compute_aggregate(tile_index);
        UniqueLock lock(prefix_lock_);
        tiles_[tile_index].aggregate = std::move(aggregate);
        const std::size_t last_writable_index = propagate_prefixes();
        lock.unlock();

        auto next = deferred.indices.begin();
        for (; next != deferred.indices.end() && *next <= last_writable_index; ++next)
            write_tile(*next);
        deferred.indices.erase(deferred.indices.begin(), next);
    }

    /// Returns the sum of a tile's elements, or `std::nullopt` for the last tile, on which no
    /// prefix depends.
    std::optional<T> compute_aggregate(std::size_t tile_index) const {
        if (tile_index + 1 == tiles_.size()) return std::nullopt;
        const Input first = advance_iterator(input_, tile_index * tile_length_);
        if constexpr (std::is_floating_point_v<T>) {
            // The compiler may not reassociate floating-point operations. Four independent sums,
            // one for each quarter of the tile, hide their latency.
            PTL_ASSERT(tile_length_ % 4 == 0);
            const std::uint64_t quarter_length = tile_length_ / 4;
            const auto load = [&](std::uint64_t quarter, std::uint64_t i) {
                return static_cast<T>(*advance_iterator(first, (quarter * quarter_length) + i));
            };
            T sums[] = {load(0, 0), load(1, 0), load(2, 0), load(3, 0)};
            for (std::uint64_t i = 1; i < quarter_length; ++i) {
                for (std::uint64_t quarter = 0; quarter < 4; ++quarter)
                    sums[quarter] = apply_op(T(sums[quarter]), load(quarter, i));
            }
            return apply_op(apply_op(T(sums[0]), sums[1]), apply_op(T(sums[2]), sums[3]));
        } else {
            auto sum = static_cast<T>(*first);
            for (std::uint64_t i = 1; i < tile_length_; ++i)
                sum = apply_op(std::move(sum), *advance_iterator(first, i));
            return sum;
        }
    }

    /// Computes the exclusive prefixes as far as the aggregates are known. Returns the index of the
    /// last tile that can be written.
    std::size_t propagate_prefixes() PTL_REQUIRES(prefix_lock_) {
        while (tiles_[last_prefix_index_].aggregate) {
            // The aggregate is removed first, so that it is not used again if `op_` throws.
            T aggregate = *std::exchange(tiles_[last_prefix_index_].aggregate, std::nullopt);
            const std::optional<T>& prefix = tiles_[last_prefix_index_].exclusive_prefix;
            tiles_[last_prefix_index_ + 1].exclusive_prefix =
                prefix ? apply_op(T(*prefix), aggregate) : std::move(aggregate);
            ++last_prefix_index_;
        }
        return last_prefix_index_;
    }

    template <class Sum>
    static void store_sum(Output destination, Sum&& sum) {
        if constexpr (std::is_arithmetic_v<T> && std::is_arithmetic_v<IteratorValue<Output>>) {
            *destination = static_cast<IteratorValue<Output>>(sum);
        } else {
            *destination = std::forward<Sum>(sum);
        }
    }

    /// Scans one tile serially into the output. Its exclusive prefix must be known.
    void write_tile(std::size_t tile_index) const {
        const std::uint64_t offset = tile_index * tile_length_;
        Input source = advance_iterator(input_, offset);
        const Input end = advance_iterator(source, std::min(tile_length_, element_count_ - offset));
        Output destination = advance_iterator(output_, offset);
        const std::optional<T>& prefix = tiles_[tile_index].exclusive_prefix;
        PTL_ASSERT(prefix || (Inclusive && tile_index == 0));
        T sum = prefix ? *prefix : static_cast<T>(*source++);
        if (!prefix) store_sum(destination++, sum);
        for (; source != end; ++source, ++destination) {
            if constexpr (Inclusive) {
                sum = apply_op(std::move(sum), *source);
                store_sum(destination, sum);
            } else {
                // The element is read before the store, because the scan may be in place.
                T next_sum = apply_op(T(sum), *source);
                store_sum(destination, std::exchange(sum, std::move(next_sum)));
            }
        }
    }

    const Input input_;
    const Output output_;
    const Op& op_;
    const std::uint64_t element_count_;
    const std::uint64_t tile_length_;
    std::vector<Tile> tiles_;

    alignas(cache_line_bytes) std::atomic<std::size_t> next_tile_index_{0};
    SpinLock prefix_lock_;
    /// The last tile whose exclusive prefix is known.
    std::size_t last_prefix_index_ PTL_GUARDED_BY(prefix_lock_) = 0;
};

/// Implements both scans, and returns the end of the output. A null `pool` selects the calling
/// thread's default pool.
template <bool Inclusive, class T, class Input, class Output, class Op>
Output run_scan(ThreadPool* pool, Input begin, Input end, Output out, std::optional<T> initial,
                const Op& op) {
    const std::uint64_t element_count = get_range_length(begin, end);
    if (element_count == 0) return out;
    run_in_pool_context(pool, [&](Scheduler& scheduler) {
        Scan<Inclusive, T, Input, Output, Op>(begin, element_count, out, std::move(initial), op)
            .run(scheduler);
    });
    return advance_iterator(out, element_count);
}

}  // namespace PTL::detail
