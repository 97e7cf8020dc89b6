// A deterministic in-place parallel partition.
#pragma once

#include "PTL/detail/algorithms/ParallelLoop.hh"
#include "PTL/detail/algorithms/sort/Introsort.hh"
#include "PTL/detail/os/Assert.hh"
#include "PTL/detail/support/IndexRange.hh"
#include "PTL/detail/support/Math.hh"

#include <algorithm>
#include <cstdint>
#include <utility>
#include <vector>

namespace PTL::detail {

/// A list of intervals of offsets, which is indexed as if they were concatenated.
class IntervalList {
public:
    /// Appends [`begin`, `end`), unless it is empty or reversed.
    void add_interval(std::uint64_t begin, std::uint64_t end) {
        if (begin < end) intervals_.push_back({size() + (end - begin), end});
    }

    /// Returns the total length of the intervals.
    std::uint64_t size() const noexcept {
        return intervals_.empty() ? 0 : intervals_.back().cumulative_length;
    }

    /// Returns the offset at `index`, and the number of offsets from it to the end of its interval.
    std::pair<std::uint64_t, std::uint64_t> locate_index(std::uint64_t index) const noexcept {
        PTL_ASSERT(index < size());
        const auto ends_before_index = [index](const Interval& interval) {
            return interval.cumulative_length <= index;
        };
        const Interval& interval =
            *std::partition_point(intervals_.begin(), intervals_.end(), ends_before_index);
        const std::uint64_t remaining_length = interval.cumulative_length - index;
        return {interval.end - remaining_length, remaining_length};
    }

private:
    struct Interval {
        std::uint64_t cumulative_length;  ///< The length of this interval and all earlier ones.
        std::uint64_t end;
    };

    std::vector<Interval> intervals_;
};

/// Moves the elements that satisfy `predicate` before the others, and returns the boundary.
/// One loop partitions each stripe of `stripe_length` elements. A second loop swaps the elements
/// that are on the wrong side of the overall boundary.
template <class Iterator, class Predicate>
Iterator partition_in_stripes(Scheduler& scheduler, Iterator first, Iterator last,
                              std::uint64_t stripe_length, const Predicate& predicate) {
    const std::uint64_t element_count = get_range_length(first, last);
    const auto get_stripe_start = [&](std::uint64_t stripe_index) {
        return std::min(stripe_index * stripe_length, element_count);
    };
    std::vector<std::uint64_t> stripe_boundaries(ceil_div(element_count, stripe_length));
    run_loop(scheduler, stripe_boundaries.size(), [&](std::uint64_t from, std::uint64_t to) {
        for (std::uint64_t i = from; i < to; ++i) {
            const Iterator stripe_boundary =
                partition_serially(advance_iterator(first, get_stripe_start(i)),
                                   advance_iterator(first, get_stripe_start(i + 1)), predicate);
            stripe_boundaries[i] = get_range_length(first, stripe_boundary);
        }
    });

    std::uint64_t boundary = 0;
    for (std::size_t i = 0; i < stripe_boundaries.size(); ++i)
        boundary += stripe_boundaries[i] - get_stripe_start(i);
    IntervalList misplaced_left;   // Before `boundary`, and not satisfying `predicate`.
    IntervalList misplaced_right;  // From `boundary` on, and satisfying `predicate`.
    for (std::size_t i = 0; i < stripe_boundaries.size(); ++i) {
        misplaced_left.add_interval(stripe_boundaries[i],
                                    std::min(get_stripe_start(i + 1), boundary));
        misplaced_right.add_interval(std::max(get_stripe_start(i), boundary), stripe_boundaries[i]);
    }
    PTL_ASSERT(misplaced_left.size() == misplaced_right.size());

    run_loop(scheduler, misplaced_left.size(), [&](std::uint64_t from, std::uint64_t to) {
        while (from < to) {
            const auto [left_offset, left_length] = misplaced_left.locate_index(from);
            const auto [right_offset, right_length] = misplaced_right.locate_index(from);
            const std::uint64_t length = std::min({to - from, left_length, right_length});
            std::swap_ranges(advance_iterator(first, left_offset),
                             advance_iterator(first, left_offset + length),
                             advance_iterator(first, right_offset));
            from += length;
        }
    });
    return advance_iterator(first, boundary);
}

}  // namespace PTL::detail
