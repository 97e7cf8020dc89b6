// A serial introsort: quicksort, with heap sort at the depth limit and insertion sort for short
// ranges. If the comparison throws or is inconsistent, each function stays within its range and
// loses no element. `std::sort` does not guarantee that.
#pragma once

#include "PTL/detail/os/Assert.hh"
#include "PTL/detail/support/IndexRange.hh"
#include "PTL/detail/support/Math.hh"

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <iterator>
#include <type_traits>
#include <utility>

namespace PTL::detail {

/// Whether an unnecessary copy of an element is cheaper than a mispredicted branch.
template <class Iterator, class T = IteratorValue<Iterator>>
inline constexpr bool is_cheap_to_copy =
    sizeof(T) <= 16 && std::is_trivially_copy_constructible_v<T> && std::is_copy_assignable_v<T> &&
    std::is_same_v<typename std::iterator_traits<Iterator>::reference, T&>;

template <class Iterator, class Less>
void insertion_sort(Iterator first, Iterator last, Less& less) {
    if (first == last) return;
    for (Iterator next = first + 1; next != last; ++next) {
        if (!less(*next, *(next - 1))) continue;
        IteratorValue<Iterator> value = std::move(*next);
        Iterator hole = next;
        try {
            do {
                *hole = std::move(*(hole - 1));
                --hole;
            } while (hole != first && less(value, *(hole - 1)));
        } catch (...) {
            *hole = std::move(value);
            throw;
        }
        *hole = std::move(value);
    }
}

template <class Iterator, class Less>
void heap_sort(Iterator first, Iterator last, Less& less) {
    auto heap_size = last - first;
    const auto sift_down = [&](auto parent) {
        for (auto child = (2 * parent) + 1; child < heap_size; parent = child, child += child + 1) {
            if (child + 1 < heap_size && less(first[child], first[child + 1])) ++child;
            if (!less(first[parent], first[child])) return;
            std::iter_swap(first + parent, first + child);
        }
    };
    for (auto parent = heap_size / 2; parent-- > 0;) sift_down(parent);
    while (--heap_size > 0) {
        std::iter_swap(first, first + heap_size);
        sift_down(decltype(heap_size){0});
    }
}

/// The block partitioning of BlockQuicksort. It records the offsets of misplaced elements in one
/// block at each end of the range, without branching, and swaps them in pairs. Moves `first` and
/// `last` inwards until fewer than two blocks remain, which the caller must partition.
template <class Iterator, class Predicate>
void partition_blocks(Iterator& first, Iterator& last, const Predicate& predicate) {
    constexpr int block_length = 32;
    std::array<std::uint8_t, block_length> left_offsets;
    std::array<std::uint8_t, block_length> right_offsets;
    std::size_t left_count = 0;
    std::size_t right_count = 0;
    while (last - first >= 2 * block_length) {
        // A block is scanned only if all misplaced elements of the previous one have been swapped.
        for (int i = left_count == 0 ? 0 : block_length; i < block_length; ++i) {
            left_offsets[left_count] = static_cast<std::uint8_t>(i);
            left_count += !predicate(first[i]);
        }
        for (int i = right_count == 0 ? 0 : block_length; i < block_length; ++i) {
            right_offsets[right_count] = static_cast<std::uint8_t>(i);
            right_count += predicate(last[-1 - i]);
        }
        while (left_count != 0 && right_count != 0) {
            std::iter_swap(first + left_offsets[--left_count],
                           last - 1 - right_offsets[--right_count]);
        }
        if (left_count == 0) first += block_length;
        if (right_count == 0) last -= block_length;
    }
}

/// Moves the elements that satisfy `predicate` before the others, and returns the boundary.
template <class Iterator, class Predicate>
Iterator partition_serially(Iterator first, Iterator last, const Predicate predicate) {
    if constexpr (is_cheap_to_copy<Iterator>) {
        // Lomuto's scheme, with an unconditional swap instead of a branch.
        Iterator boundary = first;
        for (; first != last; ++first) {
            IteratorValue<Iterator> element = *first;
            const bool belongs_left = predicate(element);
            *first = *boundary;
            *boundary = element;
            boundary += belongs_left;
        }
        return boundary;
    } else {
        partition_blocks(first, last, predicate);
        return std::partition(first, last, predicate);
    }
}

/// Returns the recursive median of three of 3^`level_count` pseudorandom samples from the
/// `element_count` elements at `first`. `random_state` is a linear congruential generator's state.
template <class Iterator, class Less>
Iterator sample_median(Iterator first, std::uint64_t element_count, int level_count,
                       std::uint64_t& random_state, Less& less) {
    const auto draw_sample = [&] {
        if (level_count > 1)
            return sample_median(first, element_count, level_count - 1, random_state, less);
        random_state = (random_state * 0x5851F42D4C957F2D) + 0x14057B7EF767814F;
        // A multiplication replaces the division where the product fits in 64 bits.
        const std::uint64_t index = element_count >> 32 == 0
                                        ? ((random_state >> 32) * element_count) >> 32
                                        : random_state % element_count;
        return advance_iterator(first, index);
    };
    const Iterator a = draw_sample();
    const Iterator b = draw_sample();
    const Iterator c = draw_sample();
    const bool is_a_below_b = less(*a, *b);
    if (is_a_below_b != static_cast<bool>(less(*a, *c))) return a;
    return is_a_below_b == static_cast<bool>(less(*b, *c)) ? b : c;
}

/// A subrange that remains to be sorted, with the state of the quicksort recursion.
template <class Iterator>
struct SortRange {
    Iterator first;
    Iterator last;
    /// Whether the element before `first` is in its final position, and so is a lower bound.
    bool has_lower_bound;
    /// The number of partitions left before heap sort takes over, which prevents quadratic time.
    int remaining_depth;

    /// Returns the range for the whole input of a sort.
    static SortRange make_root(Iterator first, Iterator last) {
        return {first, last, false, 2 * bit_width(static_cast<std::uint64_t>(last - first))};
    }

    std::uint64_t size() const { return static_cast<std::uint64_t>(last - first); }

    /// Chooses a pivot and moves it to its final position with `partition(first, last, predicate)`.
    /// Returns the unsorted elements before the pivot, and shrinks this range to those after it.
    template <class Less, class Partition>
    SortRange split_at_pivot(Less& less, Partition partition) {
        PTL_ASSERT(first != last && remaining_depth > 0);
        int level_count = 1;
        for (std::uint64_t rest = size() / 48; rest != 0 && level_count < 6; rest /= 8)
            ++level_count;
        std::uint64_t random_state = (size() * 64) + static_cast<std::uint64_t>(--remaining_depth);
        if (const Iterator median = sample_median(first, size(), level_count, random_state, less);
            median != first)
            std::iter_swap(first, median);

        const auto pivot = make_pivot_handle();
        SortRange left{first, first, has_lower_bound, remaining_depth};
        if (has_lower_bound && !less(*(first - 1), *first)) {
            // The pivot equals the lower bound. The elements that are not greater are equal to it,
            // so they need no more sorting, and `left` stays empty.
            first = partition(first + 1, last, [pivot, &less](auto& element) -> bool {
                auto&& value = get_pivot_value(pivot);
                return !less(value, element);
            });
        } else {
            first = partition(first + 1, last, [pivot, &less](auto& element) -> bool {
                auto&& value = get_pivot_value(pivot);
                return less(element, value);
            });
            left.last = first - 1;
            if (left.first != left.last) std::iter_swap(left.first, left.last);
        }
        has_lower_bound = true;
        return left;
    }

private:
    /// Returns a copy of the pivot if that is cheap, and otherwise an iterator to it. A copy can
    /// stay in a register, because the partition's stores cannot alias it.
    auto make_pivot_handle() const {
        if constexpr (is_cheap_to_copy<Iterator>) {
            return *first;
        } else {
            return first;
        }
    }

    template <class PivotHandle>
    static decltype(auto) get_pivot_value(const PivotHandle& pivot) {
        if constexpr (is_cheap_to_copy<Iterator>) {
            return PivotHandle(pivot);
        } else {
            return *pivot;
        }
    }
};

template <class Iterator, class Less>
void introsort(SortRange<Iterator> range, Less& less) {
    // Benchmark rows: sorts of 5M keys by a lambda, and of 500k strings.
    constexpr std::uint64_t max_insertion_sort_length = is_cheap_to_copy<Iterator> ? 16 : 12;
    const auto partition = [](Iterator first, Iterator last, const auto& predicate) {
        return partition_serially(first, last, predicate);
    };
    while (range.size() > max_insertion_sort_length) {
        if (range.remaining_depth == 0) return heap_sort(range.first, range.last, less);
        introsort(range.split_at_pivot(less, partition), less);
    }
    insertion_sort(range.first, range.last, less);
}

}  // namespace PTL::detail
