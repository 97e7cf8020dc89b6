/// \file
/// `PTL::async`: runs a function as a task and returns a future of its result.
#pragma once

#include "PTL/After.hh"
#include "PTL/Future.hh"
#include "PTL/detail/support/Bind.hh"

#include <utility>

namespace PTL::detail {

/// Queues `fn` on `scheduler`, and returns its future.
template <class Fn>
auto start_task(Scheduler& scheduler, Fn&& fn) {
    auto state = make_task_state(std::forward<Fn>(fn));
    state->schedule_task(scheduler);
    return make_task_future(std::move(state));
}

/// Queues `fn` on `scheduler` once all `dependencies` are complete, and returns its future.
template <class Fn>
auto start_task_after(Scheduler& scheduler, After dependencies, Fn&& fn) {
    auto state = make_task_state(std::forward<Fn>(fn));
    state->enable_exception_propagation();
    state->schedule_task_after(scheduler, std::move(dependencies).get_states());
    return make_task_future(std::move(state));
}

}  // namespace PTL::detail

namespace PTL {
inline namespace v4 {

/// Runs `fn(args...)` as a task on `pool`, and returns a future of its result. The arguments are
/// copied as by `std::thread`.
///
/// \code
/// PTL::Future<double> root = PTL::async(pool, [](double x) { return std::sqrt(x); }, 2.0);
/// \endcode
///
/// If `fn` returns a `Future<T>`, so does `async`, and no worker is occupied while the future that
/// `fn` returned is pending.
template <class Fn, class... Args>
auto async(ThreadPool& pool, Fn&& fn, Args&&... args) {
    return detail::start_task(
        detail::resolve_scheduler(&pool),
        detail::bind_arguments(std::forward<Fn>(fn), std::forward<Args>(args)...));
}

/// Runs `fn(args...)` as a task on `pool` once all `dependencies` are complete. If any has failed,
/// `fn` is skipped and the returned future holds the exception of the first such in the list.
template <class Fn, class... Args>
auto async(ThreadPool& pool, After dependencies, Fn&& fn, Args&&... args) {
    return detail::start_task_after(
        detail::resolve_scheduler(&pool), std::move(dependencies),
        detail::bind_arguments(std::forward<Fn>(fn), std::forward<Args>(args)...));
}

/// Runs `fn(args...)` as a task on the calling worker's pool, or else on the default pool.
template <class Fn, class... Args, class = detail::EnableIfNotPool<Fn>>
auto async(Fn&& fn, Args&&... args) {
    return detail::start_task(
        detail::resolve_scheduler(nullptr),
        detail::bind_arguments(std::forward<Fn>(fn), std::forward<Args>(args)...));
}

/// Runs `fn(args...)` once all `dependencies` are complete, as a task on the calling worker's pool,
/// or else on the default pool.
template <class Fn, class... Args>
auto async(After dependencies, Fn&& fn, Args&&... args) {
    return detail::start_task_after(
        detail::resolve_scheduler(nullptr), std::move(dependencies),
        detail::bind_arguments(std::forward<Fn>(fn), std::forward<Args>(args)...));
}

}  // namespace v4
}  // namespace PTL
