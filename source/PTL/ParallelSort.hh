/// \file
/// `parallel_sort`: a deterministic in-place sort.
#pragma once

#include "PTL/detail/algorithms/sort/Sort.hh"

#include <functional>

namespace PTL {
inline namespace v4 {

/// Sorts [`begin`, `end`) in place on `pool`, as `std::sort` does. Several threads call `less`
/// concurrently.
///
/// \code
/// PTL::parallel_sort(pool, names.begin(), names.end());
/// \endcode
///
/// The sort is not stable, but equal elements end in the same order at any thread count. Numbers
/// sort fastest with `std::less` or `std::greater`, which allow a radix sort.
///
/// Exceptions and cancellation are handled as in `parallel_for`. After either, the range still has
/// all its elements, in an unspecified order.
template <class Iterator, class Less = std::less<>>
void parallel_sort(ThreadPool& pool, Iterator begin, Iterator end, Less less = {}) {
    detail::run_sort(&pool, begin, end, less);
}

/// Runs the sort on the calling worker's pool, or on the default pool if the caller is not a
/// worker.
template <class Iterator, class Less = std::less<>>
void parallel_sort(Iterator begin, Iterator end, Less less = {}) {
    detail::run_sort(nullptr, begin, end, less);
}

}  // namespace v4
}  // namespace PTL
