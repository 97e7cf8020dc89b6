// See "Reduce" in docs/architecture/algorithms.md.
#pragma once

#include "PTL/detail/algorithms/Accumulator.hh"
#include "PTL/detail/algorithms/ParallelLoop.hh"
#include "PTL/detail/algorithms/PartialReductionStack.hh"
#include "PTL/detail/os/Assert.hh"
#include "PTL/detail/support/IndexRange.hh"
#include "PTL/detail/support/Math.hh"

#include <algorithm>
#include <cstdint>
#include <functional>
#include <optional>
#include <type_traits>
#include <utility>
#include <vector>

namespace PTL::detail {

/// Whether a reduction is a sum of integers, whose result does not depend on the order of
/// additions.
template <class T, class Combine>
inline constexpr bool is_integer_sum =
    std::is_integral_v<T> &&
    (std::is_same_v<Combine, std::plus<>> || std::is_same_v<Combine, std::plus<T>>);

/// One call of `parallel_reduce`: a deterministic reduction over a fixed binary tree.
/// The object is immutable, and each participant of the loop has partial results of its own.
template <class T, class Range, class Map, class Combine>
class Reduction {
public:
    Reduction(Range indices, const Map& map, const Combine& combine)
        : indices_(indices), map_(map), combine_(combine) {}

    /// Folds the values of all indices into `accumulator`. The range must not be empty.
    void reduce_into(T& accumulator, Scheduler& scheduler) const {
        PTL_ASSERT(indices_.count != 0);
        if constexpr (is_integer_sum<T, Combine>) {
            reduce_in_any_order(accumulator, scheduler);
        } else {
            reduce_by_tree(accumulator, scheduler);
        }
    }

private:
    using Index = typename Range::Index;

    T combine_values(T left, T&& right) const {
        return apply_binary_op(combine_, std::move(left), std::move(right));
    }

    /// Returns the left fold of the values at the offsets [`from`, `to`), which must not be empty.
    T reduce_serially(std::uint64_t from, std::uint64_t to) const {
        CopyIfSmall<Map> map = map_;
        Index i = indices_[from];
        auto sum = static_cast<T>(map(Index(i)));
        for (const Index end = indices_[to]; ++i < end;)
            sum = combine_values(std::move(sum), static_cast<T>(map(Index(i))));
        return sum;
    }

    void reduce_in_any_order(T& accumulator, Scheduler& scheduler) const {
        struct alignas(cache_line_bytes) PartialSum {
            T value{};
        };
        std::vector<PartialSum> partial_sums(get_participant_count(scheduler, indices_.count));
        run_loop(scheduler, indices_.count, partial_sums.size(),
                 [this, sums = partial_sums.data()](std::uint64_t from, std::uint64_t to,
                                                    std::size_t participant_index) {
                     sums[participant_index].value =
                         combine_values(sums[participant_index].value, reduce_serially(from, to));
                 });
        for (const PartialSum& sum : partial_sums)
            accumulator = combine_values(accumulator, T(sum.value));
    }

    /// Returns the number of indices in a leaf. Small leaves balance a skewed load (benchmark rows:
    /// reductions with a rising cost), and large leaves make the tree cheap (sums of doubles).
    /// Integer leaves are larger, because their loops are vectorized.
    static std::uint64_t compute_leaf_length(std::uint64_t index_count) noexcept {
        const std::uint64_t root = approximate_sqrt(index_count);
        return std::max(std::clamp<std::uint64_t>(root / 4, 1, 8),
                        root / (std::is_integral_v<T> ? 8 : 32));
    }

    void reduce_by_tree(T& accumulator, Scheduler& scheduler) const {
        const std::uint64_t leaf_length = compute_leaf_length(indices_.count);
        const std::uint64_t leaf_count = ceil_div(indices_.count, leaf_length);
        const auto reduce_leaf = [this, leaf_length, leaf_count](std::uint64_t index) {
            const bool is_last = index + 1 == leaf_count;
            return reduce_serially(index * leaf_length,
                                   is_last ? indices_.count : (index + 1) * leaf_length);
        };

        std::vector<std::optional<PartialReductionStack<T>>> partial_results(
            get_participant_count(scheduler, leaf_count));
        const auto reduce_leaves = [this, reduce_leaf, stacks = partial_results.data()](
                                       std::uint64_t from, std::uint64_t to,
                                       std::size_t participant_index) {
            if (!stacks[participant_index]) stacks[participant_index].emplace();
            while (from != to) {
                // An aligned subtree of four leaves is combined here, which saves three pushes.
                const bool has_four_leaves = from % 4 == 0 && to - from >= 4;
                T sum = reduce_leaf(from);
                if (has_four_leaves) {
                    sum = combine_values(std::move(sum), reduce_leaf(from + 1));
                    T third = reduce_leaf(from + 2);
                    sum = combine_values(std::move(sum),
                                         combine_values(std::move(third), reduce_leaf(from + 3)));
                }
                const std::uint64_t reduced_count = has_four_leaves ? 4 : 1;
                stacks[participant_index]->push_subtree({from, reduced_count, std::move(sum)},
                                                        combine_);
                from += reduced_count;
            }
        };
        run_loop(scheduler, leaf_count, partial_results.size(), reduce_leaves);
        merge_partial_reductions(accumulator, partial_results, combine_);
    }

    const Range indices_;
    const Map& map_;
    const Combine& combine_;
};

/// Implements `parallel_reduce`. A null `pool` selects the calling thread's default pool.
template <class Range, class Identity, class Map, class Combine>
auto run_reduction(ThreadPool* pool, Range indices, Identity identity, const Map& map,
                   const Combine& combine) {
    using Item = std::decay_t<std::invoke_result_t<const Map&, typename Range::Index>>;
    using T = AccumulatorType<Identity, Item>;
    auto accumulator = make_accumulator<T>(std::move(identity));
    const Reduction<T, Range, Map, Combine> reduction(indices, map, combine);
    if (indices.count != 0) {
        run_in_pool_context(
            pool, [&](Scheduler& scheduler) { reduction.reduce_into(accumulator, scheduler); });
    }
    return accumulator;
}

}  // namespace PTL::detail
