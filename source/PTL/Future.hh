/// \file
/// `PTL::Future`: the result of asynchronous work.
#pragma once

#include "PTL/ThreadPool.hh"
#include "PTL/detail/tasks/TaskState.hh"

#include <chrono>
#include <stdexcept>
#include <tuple>
#include <type_traits>
#include <utility>

namespace PTL::detail {

template <class T>
struct IsTuple : std::false_type {};

template <class... Elements>
struct IsTuple<std::tuple<Elements...>> : std::true_type {};

}  // namespace PTL::detail

namespace PTL {
inline namespace v4 {

/// The eventual result of a task, a GPU work item or a `Promise`: a `T`, or an exception.
///
/// \code
/// PTL::Future<int> factor = PTL::async(pool, [] { return 6; });
/// int product = factor.then([](int value) { return value * 7; }).get();
/// \endcode
///
/// A future has one consumer: `get`, `then`, `when_all` and `co_await` leave it empty. Its const
/// members may be called concurrently. Destroying a future neither waits for the work nor cancels
/// it; if the work fails, its exception goes to the failure handler. See docs/tasks.md.
template <class T>
class Future {
    static_assert(!std::is_reference_v<T>,
                  "a Future cannot hold a reference; use a pointer or std::reference_wrapper");

public:
    /// Constructs an empty future.
    Future() = default;
    /// Takes the state of the argument, which becomes empty.
    Future(Future&&) noexcept = default;
    /// Releases this future's state and takes that of the argument, which becomes empty.
    Future& operator=(Future&&) noexcept = default;

    /// Returns false if the future is empty: default-constructed, moved from or consumed. The
    /// member functions below throw `std::logic_error` for an empty future.
    bool valid() const noexcept { return static_cast<bool>(state_); }

    /// Returns true if the future is complete, with a value or an exception.
    bool ready() const { return get_checked_state()->is_ready(); }

    /// Blocks until the future is complete. A calling worker runs the tasks that the future depends
    /// on, and no others. Throws `std::logic_error` if it detects that the wait is deadlocked.
    void wait() const { get_checked_state()->wait(); }

    /// Blocks until the future is complete or `timeout` has elapsed, and returns `ready()`.
    ///
    /// A calling worker runs the future's dependencies only if its pool has no idle worker, and
    /// returns late if such a task outlasts the timeout. Waiting workers of other pools do not run
    /// dependencies on its behalf, because this wait returns without them.
    template <class Rep, class Period>
    bool wait_for(std::chrono::duration<Rep, Period> timeout) const {
        using Clock = std::chrono::steady_clock;
        // A longer timeout could overflow the clock, and is treated as infinite.
        constexpr std::chrono::hours max_timeout{24 * 365 * 100};
        if (timeout <= timeout.zero()) return ready();
        if (std::chrono::duration<double>(timeout) > max_timeout)
            return get_checked_state()->wait();
        return get_checked_state()->wait(Clock::now() +
                                         std::chrono::ceil<Clock::duration>(timeout));
    }

    /// Waits as `wait` does, then consumes the future and returns its value or rethrows its
    /// exception.
    PTL_INLINE T get() {
        get_checked_state()->wait_as_consumer();
        const auto state = std::move(state_);
        return static_cast<T>(state->take_value());
    }

    /// Consumes the future, and runs `fn(value)` as a task on `pool` once the value is available.
    /// Returns a future of the result of `fn`. If `fn` returns a `Future<U>`, so does `then`.
    ///
    /// `fn` takes no argument if `T` is void. If `T` is a `std::tuple`, `fn` may take the tuple or
    /// its elements. If this future fails, `fn` is skipped and the returned future holds the
    /// exception.
    template <class Fn>
    auto then(ThreadPool& pool, Fn&& fn) {
        auto continuation = make_continuation(std::forward<Fn>(fn));
        continuation->schedule_task_after(detail::resolve_scheduler(&pool), state_);
        state_ = {};
        return detail::make_task_future(std::move(continuation));
    }

    /// Attaches `fn` as `then(pool, fn)` does, on the pool of this future's task. If the future has
    /// no such pool, `fn` runs on the calling worker's pool, or else on the default pool.
    template <class Fn>
    auto then(Fn&& fn) {
        auto continuation = make_continuation(std::forward<Fn>(fn));
        continuation->schedule_task_after(state_);
        state_ = {};
        return detail::make_task_future(std::move(continuation));
    }

private:
    friend struct detail::FutureAccess;
    using StatePtr = detail::IntrusivePtr<detail::ValueState<T>>;

    explicit Future(StatePtr state) noexcept : state_(std::move(state)) {}

    const StatePtr& get_checked_state() const {
        if (PTL_UNLIKELY(!state_)) {
            throw std::logic_error(
                "PTL: this Future is empty: it was default-constructed, moved from, or consumed by "
                "get, then, when_all or co_await. Check valid(), or use PTL::after to depend on a "
                "Future without consuming it.");
        }
        return state_;
    }

    /// Returns an unscheduled task that passes this future's value to `fn`.
    template <class Fn>
    auto make_continuation(Fn&& fn) const {
        return detail::make_task_state(
            [input = get_checked_state(), fn = std::forward<Fn>(fn)]() mutable -> decltype(auto) {
                if constexpr (std::is_void_v<T>) {
                    input->take_value();
                    return fn();
                } else if constexpr (std::conjunction_v<
                                         detail::IsTuple<T>,
                                         std::negation<std::is_invocable<std::decay_t<Fn>&, T>>>) {
                    return std::apply(fn, input->take_value());
                } else {
                    return fn(input->take_value());
                }
            });
    }

    StatePtr state_;
};

}  // namespace v4
}  // namespace PTL
