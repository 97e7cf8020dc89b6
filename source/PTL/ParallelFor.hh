/// \file
/// `parallel_for`: a parallel loop over indices, iterators or a container.
#pragma once

#include "PTL/detail/algorithms/ParallelFor.hh"

#include <iterator>
#include <type_traits>

namespace PTL {
inline namespace v4 {

/// Calls `body(i)` on `pool` for each integer in [`first`, `last`), concurrently and in any order.
/// Returns when all calls are complete.
///
/// \code
/// PTL::parallel_for(pool, 0, size, [&](std::size_t i) { y[i] += a * x[i]; });
/// \endcode
///
/// If `body` takes two indices, it is called as `body(begin, end)` for chunks that cover the range.
/// If `first` and `last` are random-access iterators, it is called as `body(element)`. `body` is
/// called as const, and may be copied. If it returns a `Future`, its thread waits for that future.
///
/// If `body` throws, the loop skips the chunks that have not started and rethrows the exception.
/// In a task whose group is cancelled, it skips them and throws `Cancelled`. Throws
/// `std::invalid_argument` if `first` is negative and the common type of the bounds is unsigned.
///
/// docs/algorithms.md says when the calling thread takes part in the loop.
template <class First, class Last, class Body>
void parallel_for(ThreadPool& pool, First first, Last last, const Body& body) {
    detail::for_each_index<First, Last, std::decay_t<Body>>(&pool, first, last, body);
}

/// Calls `body(i)` on `pool` for `first`, `first + step` and so on, up to but excluding `last`. A
/// negative `step` counts down. Throws `std::invalid_argument` if `step` is 0.
template <class First, class Last, class Step, class Body>
void parallel_for(ThreadPool& pool, First first, Last last, Step step, const Body& body) {
    detail::for_each_strided<First, Last, Step, std::decay_t<Body>>(&pool, first, last, step, body);
}

/// Calls `body(element)` on `pool` for each element of `range`, which is an array or a
/// random-access container.
template <class Range, class Body>
void parallel_for(ThreadPool& pool, Range&& range, const Body& body) {
    parallel_for(pool, std::begin(range), std::end(range), body);
}

/// Runs the loop over [`first`, `last`) on the calling worker's pool, or on the default pool if the
/// caller is not a worker.
template <class First, class Last, class Body, class = detail::EnableIfNotPool<First>>
void parallel_for(First first, Last last, const Body& body) {
    detail::for_each_index<First, Last, std::decay_t<Body>>(nullptr, first, last, body);
}

/// Runs the loop with a `step` on the calling worker's pool, or on the default pool if the caller
/// is not a worker.
template <class First, class Last, class Step, class Body, class = detail::EnableIfNotPool<First>>
void parallel_for(First first, Last last, Step step, const Body& body) {
    detail::for_each_strided<First, Last, Step, std::decay_t<Body>>(nullptr, first, last, step,
                                                                    body);
}

/// Runs the loop over `range` on the calling worker's pool, or on the default pool if the caller is
/// not a worker.
template <class Range, class Body>
void parallel_for(Range&& range, const Body& body) {
    parallel_for(std::begin(range), std::end(range), body);
}

}  // namespace v4
}  // namespace PTL
