/// \file
/// `PTL::async_for` and `PTL::async_repeat`: loops that return a future immediately, and occupy no
/// worker while the futures that their iterations return are pending.
#pragma once

#include "PTL/Async.hh"
#include "PTL/WhenAll.hh"
#include "PTL/detail/support/IndexRange.hh"

#include <cstddef>
#include <cstdint>
#include <exception>
#include <optional>
#include <type_traits>
#include <utility>
#include <vector>

namespace PTL::detail {

/// Starts a task with a copy of `body` for each of `indices`, and returns a future of them all. If
/// it throws, the tasks that it had started are complete.
template <class Range, class Body>
Future<void> start_task_per_index(Scheduler& scheduler, Range indices, const Body& body) {
    using Result = std::invoke_result_t<Body&, typename Range::Index>;
    static_assert(std::is_void_v<typename UnwrapFuture<Result>::Type>,
                  "the body of async_for must return void or Future<void>; to collect results, "
                  "use when_all");
    std::vector<Future<void>> futures;
    FutureStateVector started_tasks;  // `when_all` consumes `futures` even if it throws.
    try {
        futures.reserve(static_cast<std::size_t>(indices.count));
        started_tasks.reserve(futures.capacity());
        for (std::uint64_t i = 0; i < indices.count; ++i) {
            futures.push_back(start_task(scheduler, detail::bind_arguments(body, indices[i])));
            started_tasks.emplace_back(FutureAccess::get_state(futures.back()));
        }
        return when_all(std::move(futures));
    } catch (...) {
        // The tasks may refer to the caller's local variables, which unwinding destroys.
        for (const FutureStatePtr& task : started_tasks) task->wait();
        throw;
    }
}

/// The state of `async_repeat`. Its task runs iterations until one returns a future that is not
/// ready, and is then rescheduled after that future.
template <class Fn>
class RepeatState final : public ValueState<void> {
public:
    RepeatState(std::uint64_t iteration_count, Fn fn)
        : ValueState(CompletionSource::pool),
          remaining_count_(iteration_count),
          fn_(std::move(fn)) {}

private:
    using Result = TaskResult<Fn>;

    void execute() noexcept override {
        std::exception_ptr exception;
        try {
            if (!run_iterations()) return reschedule_task_after(returned_future_);
            store_result([] { return Unit{}; });
        } catch (...) {
            exception = std::current_exception();
        }
        returned_future_ = {};
        fn_.reset();
        complete(std::move(exception));
    }

    /// Returns true when all iterations are complete, and false if `returned_future_` is not ready.
    /// Throws the exception of an iteration.
    bool run_iterations() {
        for (;; --remaining_count_) {
            if (returned_future_ && !returned_future_->is_ready()) return false;
            if (returned_future_) returned_future_->take_value();
            if (remaining_count_ == 0) return true;
            if constexpr (Result::is_future) {
                returned_future_ = FutureAccess::take_state((*fn_)());
            } else {
                (*fn_)();
            }
        }
    }

    std::uint64_t remaining_count_;
    std::optional<Fn> fn_;
    /// The future that the latest iteration returned, if any.
    IntrusivePtr<ValueState<std::decay_t<typename Result::Type>>> returned_future_;
};

template <class Count, class Fn>
Future<void> start_repeated_task(Scheduler& scheduler, Count count, Fn fn) {
    auto state = make_state<RepeatState<Fn>>(IndexRange(Count(), count).count, std::move(fn));
    state->schedule_task(scheduler);
    return FutureAccess::make_future<void>(std::move(state));
}

}  // namespace PTL::detail

namespace PTL {
inline namespace v4 {

/// Starts `body(index)` as a task on `pool` for each integer `index` in [`first`, `last`). Each
/// task has its own copy of `body`, which returns void or a `Future<void>`.
///
/// The returned future completes when all tasks, and the futures that they return, are complete.
/// It handles their exceptions as `when_all` does.
///
/// \code
/// auto uploaded = PTL::async_for(pool, 0, tile_count, [&](int tile) { return upload(tile); });
/// \endcode
template <class First, class Last, class Body>
Future<void> async_for(ThreadPool& pool, First first, Last last, const Body& body) {
    return detail::start_task_per_index(detail::resolve_scheduler(&pool),
                                        detail::IndexRange(first, last), body);
}

/// Runs `async_for` on the calling worker's pool, or else on the default pool.
template <class First, class Last, class Body>
Future<void> async_for(First first, Last last, const Body& body) {
    return detail::start_task_per_index(detail::resolve_scheduler(nullptr),
                                        detail::IndexRange(first, last), body);
}

/// Calls `fn()` `count` times, sequentially, on `pool`. If `fn` returns a future, the next call
/// starts when that future is complete. An exception stops the loop and fails the returned future.
///
/// \code
/// auto relaxed = PTL::async_repeat(pool, 100, [=] { return gpu::for_each(size, relax); });
/// \endcode
template <class Count, class Fn>
Future<void> async_repeat(ThreadPool& pool, Count count, Fn fn) {
    return detail::start_repeated_task(detail::resolve_scheduler(&pool), count, std::move(fn));
}

/// Runs `async_repeat` on the calling worker's pool, or else on the default pool.
template <class Count, class Fn>
Future<void> async_repeat(Count count, Fn fn) {
    return detail::start_repeated_task(detail::resolve_scheduler(nullptr), count, std::move(fn));
}

}  // namespace v4
}  // namespace PTL
