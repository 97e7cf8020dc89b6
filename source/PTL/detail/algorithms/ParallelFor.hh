// Maps each form of `parallel_for` to a loop over the item offsets [0, item_count).
// In each function, a null `pool` selects the calling thread's default pool.
#pragma once

#include "PTL/detail/algorithms/ParallelLoop.hh"
#include "PTL/detail/support/IndexRange.hh"
#include "PTL/detail/support/Math.hh"

#include <cstdint>
#include <type_traits>

namespace PTL::detail {

/// Calls `body(from, to)` for disjoint intervals of offsets that cover [0, `item_count`).
template <class Body>
void for_each_chunk(ThreadPool* pool, std::uint64_t item_count, const Body& body) {
    if (item_count == 0) return;
    run_in_pool_context(pool, [&](Scheduler& scheduler) { run_loop(scheduler, item_count, body); });
}

/// Calls `body(element)` for each element of [`begin`, `end`).
template <class Iterator, class Body>
void for_each_element(ThreadPool* pool, Iterator begin, Iterator end, const Body& body) {
    const auto chunk_body = [begin, &body](std::uint64_t from, std::uint64_t to) {
        CopyIfSmall<Body> local_body = body;
        const Iterator last = advance_iterator(begin, to);
        for (Iterator element = advance_iterator(begin, from); element != last; ++element)
            invoke_and_wait(local_body, *element);
    };
    for_each_chunk(pool, get_range_length(begin, end), chunk_body);
}

/// Calls `body(index)` or `body(begin, end)` for [`first`, `last`). Bounds that are not numbers are
/// treated as iterators.
template <class First, class Last, class Body>
void for_each_index(ThreadPool* pool, First first, Last last, const Body& body) {
    if constexpr (!std::is_arithmetic_v<First> && !std::is_enum_v<First>) {
        for_each_element(pool, first, last, body);
    } else {
        using Index = typename IndexRange<First, Last>::Index;
        const IndexRange indices(first, last);
        for_each_chunk(pool, indices.count, [indices, &body](std::uint64_t from, std::uint64_t to) {
            CopyIfSmall<Body> local_body = body;
            if constexpr (std::is_invocable_v<const Body&, Index>) {
                for (Index i = indices[from], end = indices[to]; i < end; ++i)
                    invoke_and_wait(local_body, Index(i));
            } else {
                static_assert(std::is_invocable_v<const Body&, Index, Index>,
                              "the body of parallel_for must take one index or two, and must be "
                              "callable as const (not a mutable lambda)");
                invoke_and_wait(local_body, indices[from], indices[to]);
            }
        });
    }
}

/// Calls `body(first + i * step)` for each such index before `last`.
template <class First, class Last, class Step, class Body>
void for_each_strided(ThreadPool* pool, First first, Last last, Step step, const Body& body) {
    static_assert(std::is_integral_v<Step>, "the step of parallel_for must be an integer");
    if (step == 0) throw_zero_step();
    // Offsets are computed modulo 2^64, so a negative step needs no other case in the loop.
    const auto stride = static_cast<std::uint64_t>(step);
    const std::uint64_t item_count = is_negative(step)
                                         ? ceil_div(IndexRange(last, first).count, 0 - stride)
                                         : ceil_div(IndexRange(first, last).count, stride);
    using Index = std::common_type_t<First, Last>;
    const IndexRange indices(static_cast<Index>(first), static_cast<Index>(first));
    for_each_chunk(pool, item_count, [=, &body](std::uint64_t from, std::uint64_t to) {
        CopyIfSmall<Body> local_body = body;
        for (std::uint64_t i = from; i < to; ++i) invoke_and_wait(local_body, indices[i * stride]);
    });
}

}  // namespace PTL::detail
