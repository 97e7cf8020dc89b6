/// \file
/// `parallel_reduce`: a deterministic map-reduce over a range of indices.
#pragma once

#include "PTL/detail/algorithms/Reduction.hh"

#include <functional>
#include <utility>

namespace PTL {
inline namespace v4 {

/// Combines `identity` and `map(i)` for each integer in [`first`, `last`), in index order, on
/// `pool`. Returns the result, which is `identity` for an empty range.
///
/// \code
/// double dot = PTL::parallel_reduce(pool, 0, size, 0.0, [&](auto i) { return x[i] * y[i]; });
/// \endcode
///
/// The result type `T` is the type of `identity`, or its common type with the result of `map` if
/// both are arithmetic. `combine(T, T)` must be associative, and need not be commutative. The
/// grouping of its calls depends only on the number of indices, so the result is bitwise identical
/// at any thread count.
///
/// Exceptions and cancellation are handled as in `parallel_for`. Throws `std::invalid_argument` if
/// `identity` is negative and `T` is unsigned.
template <class First, class Last, class Identity, class Map, class Combine = std::plus<>>
auto parallel_reduce(ThreadPool& pool, First first, Last last, Identity identity, Map map,
                     Combine combine = {}) {
    return detail::run_reduction(&pool, detail::IndexRange(first, last), std::move(identity), map,
                                 combine);
}

/// Runs the reduction on the calling worker's pool, or on the default pool if the caller is not a
/// worker.
template <class First, class Last, class Identity, class Map, class Combine = std::plus<>,
          class = detail::EnableIfNotPool<First>>
auto parallel_reduce(First first, Last last, Identity identity, Map map, Combine combine = {}) {
    return detail::run_reduction(nullptr, detail::IndexRange(first, last), std::move(identity), map,
                                 combine);
}

}  // namespace v4
}  // namespace PTL
