/// \file
/// `parallel_invoke`: fork-join over a fixed list of functions.
#pragma once

#include "PTL/detail/algorithms/AlgorithmContext.hh"

namespace PTL {
inline namespace v4 {

/// Calls each of `fns` as a task of `pool`, and returns when all are complete. The functions are
/// not copied. If one returns a `Future`, its thread waits for that future.
///
/// \code
/// PTL::parallel_invoke(pool, [&] { sort(left); }, [&] { sort(right); });
/// \endcode
///
/// If a function throws, the functions that have not started are skipped and the exception is
/// rethrown. In a task whose group is cancelled, they are skipped and `Cancelled` is thrown.
template <class... Fns>
PTL_INLINE void parallel_invoke(ThreadPool& pool, Fns&&... fns) {
    detail::invoke_all(detail::get_pool_scheduler(&pool), fns...);
}

/// Calls `fn` and each of `fns` as a task of the calling worker's pool, or of the default pool if
/// the caller is not a worker.
template <class Fn, class... Fns, class = detail::EnableIfNotPool<Fn>>
PTL_INLINE void parallel_invoke(Fn&& fn, Fns&&... fns) {
    detail::invoke_all(nullptr, fn, fns...);
}

}  // namespace v4
}  // namespace PTL
