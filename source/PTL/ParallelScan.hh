/// \file
/// `parallel_inclusive_scan` and `parallel_exclusive_scan`: deterministic prefix sums.
#pragma once

#include "PTL/detail/algorithms/Scan.hh"

#include <functional>
#include <optional>
#include <utility>

namespace PTL {
inline namespace v4 {

/// Writes the prefix sums of [`begin`, `end`) to `out` on `pool`, as `std::inclusive_scan` does.
/// Returns the end of the output. `out` may be `begin`.
///
/// \code
/// PTL::parallel_inclusive_scan(pool, daily.begin(), daily.end(), cumulative.begin());
/// \endcode
///
/// `op` must be associative, and need not be commutative. The results are bitwise identical at any
/// thread count. Exceptions and cancellation are handled as in `parallel_for`.
template <class Input, class Output, class Op = std::plus<>>
Output parallel_inclusive_scan(ThreadPool& pool, Input begin, Input end, Output out, Op op = {}) {
    using T = detail::IteratorValue<Input>;
    return detail::run_scan<true, T>(&pool, begin, end, out, std::nullopt, op);
}

/// Runs the inclusive scan on the calling worker's pool, or on the default pool if the caller is
/// not a worker.
template <class Input, class Output, class Op = std::plus<>>
Output parallel_inclusive_scan(Input begin, Input end, Output out, Op op = {}) {
    using T = detail::IteratorValue<Input>;
    return detail::run_scan<true, T>(nullptr, begin, end, out, std::nullopt, op);
}

/// Writes the prefix sums of [`begin`, `end`) to `out` on `pool`, as `std::exclusive_scan` does:
/// each sum starts from `initial` and excludes its own element. Returns the end of the output.
///
/// \code
/// PTL::parallel_exclusive_scan(pool, sizes.begin(), sizes.end(), offsets.begin(), 0);
/// \endcode
///
/// The sums have the type of `initial`, or its common type with the elements if both are
/// arithmetic. Throws `std::invalid_argument` if `initial` is negative and that type is unsigned.
/// The requirements on `out` and `op` are those of `parallel_inclusive_scan`.
template <class Input, class Output, class Initial, class Op = std::plus<>>
Output parallel_exclusive_scan(ThreadPool& pool, Input begin, Input end, Output out,
                               Initial initial, Op op = {}) {
    using T = detail::AccumulatorType<Initial, detail::IteratorValue<Input>>;
    return detail::run_scan<false, T>(&pool, begin, end, out,
                                      detail::make_accumulator<T>(std::move(initial)), op);
}

/// Runs the exclusive scan on the calling worker's pool, or on the default pool if the caller is
/// not a worker.
template <class Input, class Output, class Initial, class Op = std::plus<>>
Output parallel_exclusive_scan(Input begin, Input end, Output out, Initial initial, Op op = {}) {
    using T = detail::AccumulatorType<Initial, detail::IteratorValue<Input>>;
    return detail::run_scan<false, T>(nullptr, begin, end, out,
                                      detail::make_accumulator<T>(std::move(initial)), op);
}

}  // namespace v4
}  // namespace PTL
