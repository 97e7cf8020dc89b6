// See "Sort" in docs/architecture/algorithms.md.
#pragma once

#include "PTL/PerWorker.hh"
#include "PTL/detail/algorithms/ParallelLoop.hh"
#include "PTL/detail/algorithms/sort/Introsort.hh"
#include "PTL/detail/algorithms/sort/Partition.hh"
#include "PTL/detail/algorithms/sort/RadixSort.hh"
#include "PTL/detail/os/Assert.hh"

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <iterator>
#include <memory>
#include <type_traits>
#include <vector>

namespace PTL::detail {

/// One call of `parallel_sort`: an in-place parallel introsort. The first partitions are parallel
/// loops, the two sides of each partition are tasks, and leaves of numbers use a radix sort. No
/// decision depends on the thread count, so the result is deterministic.
///
/// All tasks of the sort share the object. They work on disjoint ranges, and each thread has its
/// own radix buffer, so there is no lock.
template <class Iterator, class Less>
class Sort {
public:
    /// The range must have at least two elements.
    Sort(Scheduler& scheduler, Iterator first, Iterator last, Less& less)
        : scheduler_(scheduler), less_(less), input_(SortRange<Iterator>::make_root(first, last)) {
        PTL_ASSERT(input_.size() >= 2);
    }

    void run() {
        if (is_sorted_by([this](auto& a, auto& b) -> bool { return less_(a, b); })) return;
        if (is_sorted_by([this](auto& a, auto& b) -> bool { return less_(b, a); }))
            return reverse_input();
        sort_range(input_);
    }

private:
    using T = IteratorValue<Iterator>;
    using Key = RadixKey<T, Less>;

    /// The number of elements that one thread partitions at a time in a parallel partition.
    /// Benchmark rows: sorts of 5M random keys and of 500k strings.
    static constexpr std::uint64_t stripe_length = is_cheap_to_copy<Iterator> ? 4096 : 1024;
    /// A range below the input's length divided by this is partitioned by one thread, because there
    /// are then enough ranges to occupy the others. Benchmark row: sort of 5M random keys.
    static constexpr std::uint64_t serial_partition_divisor = 24;
    /// The number of adjacent pairs that are compared serially before a parallel check for sorted
    /// input starts. Benchmark row: sort of 10k random keys.
    static constexpr std::uint64_t max_precheck_length = 64;

    /// Returns whether the input is sorted according to `compare`.
    template <class Compare>
    bool is_sorted_by(const Compare& compare) const {
        // Pair `i` consists of the elements `i` and `i + 1`.
        const auto are_pairs_sorted = [first = input_.first, &compare](std::uint64_t from,
                                                                       std::uint64_t to) {
            const auto is_inverted = [&](std::uint64_t i) {
                return compare(*advance_iterator(first, i + 1), *advance_iterator(first, i));
            };
            // Four sequential streams reach a higher memory bandwidth than one.
            const std::uint64_t quarter = (to - from) / 4;
            for (std::uint64_t i = from; i < from + quarter; ++i) {
                if (is_inverted(i) || is_inverted(i + quarter) || is_inverted(i + (2 * quarter)) ||
                    is_inverted(i + (3 * quarter)))
                    return false;
            }
            return std::is_sorted(advance_iterator(first, from + (4 * quarter)),
                                  advance_iterator(first, to + 1), compare);
        };
        const std::uint64_t pair_count = input_.size() - 1;
        const std::uint64_t precheck_length = std::min(pair_count, max_precheck_length);
        if (!are_pairs_sorted(0, precheck_length) || compare(*(input_.last - 1), *input_.first))
            return false;

        std::atomic<bool> is_sorted{true};
        run_loop(scheduler_, pair_count - precheck_length,
                 [&](std::uint64_t from, std::uint64_t to) {
                     if (is_sorted.load() &&
                         !are_pairs_sorted(precheck_length + from, precheck_length + to))
                         is_sorted.store(false);
                 });
        return is_sorted.load();
    }

    void reverse_input() const {
        run_loop(scheduler_, input_.size() / 2, [this](std::uint64_t from, std::uint64_t to) {
            std::swap_ranges(advance_iterator(input_.first, from),
                             advance_iterator(input_.first, to),
                             advance_iterator(std::make_reverse_iterator(input_.last), from));
        });
    }

    void sort_range(SortRange<Iterator> range) {
        if (range.size() <= max_leaf_length_ || range.remaining_depth == 0) return sort_leaf(range);
        const bool is_parallel =
            range.size() >= std::max(8 * stripe_length, input_.size() / serial_partition_divisor);
        const auto left =
            range.split_at_pivot(less_, [&](Iterator first, Iterator last, const auto& predicate) {
                return is_parallel
                           ? partition_in_stripes(scheduler_, first, last, stripe_length, predicate)
                           : partition_serially(first, last, predicate);
            });
        invoke_all(&scheduler_, [&] { sort_range(left); }, [&] { sort_range(range); });
    }

    /// Sorts `range` serially. It exceeds `max_leaf_length_` only at the depth limit.
    void sort_leaf(SortRange<Iterator> range) {
        if constexpr (Key::is_supported) {
            if (range.size() <= max_leaf_length_) {
                std::unique_ptr<T[]>& buffer = radix_buffers_.local();
                // NOLINTNEXTLINE(modernize-make-unique): make_unique would zero the buffer.
                if (!buffer) buffer.reset(new T[std::min(max_leaf_length_, input_.size())]);
                return radix_sort(range.first, range.last, buffer.get(), Key());
            }
        }
        introsort(range, less_);
    }

    Scheduler& scheduler_;
    Less& less_;
    const SortRange<Iterator> input_;
    /// Benchmark rows: sorts of 10k and of 5M random keys (radix), and of 500k strings.
    const std::uint64_t max_leaf_length_ =
        Key::is_supported
            ? std::clamp<std::uint64_t>(input_.size() / 48, 2048, max_radix_sort_length)
            : stripe_length / 8;
    PerWorker<std::unique_ptr<T[]>> radix_buffers_;
};

/// Implements `parallel_sort`. A null `pool` selects the calling thread's default pool.
template <class Iterator, class Less>
void run_sort(ThreadPool* pool, Iterator first, Iterator last, Less& less) {
    static_assert(!std::is_same_v<Iterator, std::vector<bool>::iterator>,
                  "parallel_sort does not support std::vector<bool>, because concurrent writes to "
                  "its bits are a data race");
    if (get_range_length(first, last) < 2) return;
    run_in_pool_context(pool,
                        [&](Scheduler& scheduler) { Sort(scheduler, first, last, less).run(); });
}

}  // namespace PTL::detail
