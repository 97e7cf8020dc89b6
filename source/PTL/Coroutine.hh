/// \file
/// Coroutine support: from C++20, a coroutine can await a `PTL::Future` and can return one. In
/// C++17 this header declares nothing of its own.
///
/// \code
/// PTL::Future<double> compute_mean(const float* data, std::size_t count) {
///     co_return co_await PTL::gpu::sum(data, count) / count;
/// }
/// \endcode
///
/// The coroutine runs on the calling thread until it awaits a future that is not ready, and
/// occupies no thread while it is suspended. docs/tasks.md says on which pool it resumes.
#pragma once

#include "PTL/Cancelled.hh"
#include "PTL/Future.hh"
#include "PTL/detail/tasks/ContinuationScopes.hh"

#ifdef __cpp_impl_coroutine
#include <coroutine>
#include <cstddef>
#include <exception>
#include <utility>

namespace PTL::detail {

/// Queues the task of `state` once `input` is complete: on the calling worker's pool, else on the
/// pool of `input`, else on the default pool.
inline void schedule_resumption(FutureState& state, FutureStatePtr input) {
    if (thread_context.scheduler)
        return state.schedule_task_after(*thread_context.scheduler, std::move(input));
    state.schedule_task_after(std::move(input));
}

/// The state of the future that a coroutine returns. Its task resumes the coroutine, and is
/// scheduled again at each suspension with the awaited future as its input. A waiting worker
/// therefore finds the coroutine's dependencies like those of any other future.
template <class T>
class CoroutineState final : public ValueState<T> {
public:
    explicit CoroutineState(std::coroutine_handle<> handle) noexcept
        : ValueState<T>(CompletionSource::pool), handle_(handle) {}

    /// Destroys the coroutine frame and then completes the state, so that the coroutine's arguments
    /// are destroyed before any waiter continues.
    void destroy_frame_and_complete() noexcept {
        handle_.destroy();
        complete_and_notify();
    }

    /// Completes the state with `Cancelled`, when another library destroys the suspended frame.
    void complete_as_cancelled() noexcept {
        // No work has failed, so there is nothing to report if the future is discarded too.
        this->mark_exception_observed();
        exception = create_exception_ptr<Cancelled>();
        complete_and_notify();
    }

    std::exception_ptr exception;  ///< The exception with which the state will complete, if any.

private:
    void execute() noexcept override { handle_.resume(); }

    void complete_and_notify() noexcept {
        // A scheduler bypass would hold the dependents until this state's task returns. That can
        // take arbitrarily long if another library's awaitable has resumed the coroutine inside the
        // task. The scope's destructor notifies them now.
        const DeferContinuationsScope defer_scope;
        this->complete(std::move(exception));
    }

    std::coroutine_handle<> handle_;
};

/// The part of a coroutine's promise type that is the same for void and non-void results.
template <class T>
struct CoroutinePromiseBase {
    /// `FinalAwaiter` clears `state`, so it is set here only if the coroutine did not finish.
    ~CoroutinePromiseBase() {
        if (state) state->complete_as_cancelled();
    }

    // Inheriting these from `SmallObject` would be wrong: the compiler passes the coroutine's
    // arguments to `operator new`, and could match one to the alignment parameter.
    // NOLINTNEXTLINE(misc-new-delete-overloads): the matching `operator delete` is the sized one.
    static void* operator new(std::size_t size_bytes) { return allocate_small_object(size_bytes); }
    static void operator delete(void* frame, std::size_t size_bytes) noexcept {
        deallocate_small_object(frame, size_bytes);
    }

    struct FinalAwaiter : std::suspend_always {
        IntrusivePtr<CoroutineState<T>>* state;

        void await_suspend(std::coroutine_handle<> /*handle*/) const noexcept {
            // Both this awaiter and `*state` are stored in the frame that is about to be destroyed.
            const IntrusivePtr<CoroutineState<T>> local_state = std::move(*state);
            local_state->destroy_frame_and_complete();
        }
    };

    std::suspend_never initial_suspend() const noexcept { return {}; }
    FinalAwaiter final_suspend() noexcept { return {{}, &state}; }
    void unhandled_exception() noexcept { state->exception = std::current_exception(); }

    Future<T> create_future(std::coroutine_handle<> handle) {
        state = make_state<CoroutineState<T>>(handle);
        return FutureAccess::make_future<T>(state);
    }

    IntrusivePtr<CoroutineState<T>> state;
};

/// The promise type of a coroutine that returns `Future<T>`.
template <class T>
struct CoroutinePromise : CoroutinePromiseBase<T> {
    Future<T> get_return_object() {
        return this->create_future(std::coroutine_handle<CoroutinePromise>::from_promise(*this));
    }

    template <class Value = T>
    void return_value(Value&& value) noexcept {
        this->state->exception =
            this->state->store_result([&]() -> T { return std::forward<Value>(value); });
    }
};

template <>
struct CoroutinePromise<void> : CoroutinePromiseBase<void> {
    Future<void> get_return_object() {
        return create_future(std::coroutine_handle<CoroutinePromise>::from_promise(*this));
    }

    void return_void() noexcept {
        state->store_result([] { return Unit{}; });
    }
};

/// The awaiter for `co_await future`.
template <class T>
struct FutureAwaiter {
    IntrusivePtr<ValueState<T>> awaited_state;

    bool await_ready() const noexcept { return awaited_state->is_ready(); }

    /// Suspends a coroutine that returns a `Future`, whose own state is the continuation.
    template <class Result>
    void await_suspend(std::coroutine_handle<CoroutinePromise<Result>> handle) const {
        schedule_resumption(*handle.promise().state, awaited_state);
    }

    /// Suspends a coroutine of another library, which needs a new task to resume it.
    void await_suspend(std::coroutine_handle<> handle) const {
        schedule_resumption(*make_task_state([handle] { handle.resume(); }), awaited_state);
    }

    T await_resume() const { return static_cast<T>(awaited_state->take_value()); }
};

}  // namespace PTL::detail

namespace PTL {
inline namespace v4 {

/// Consumes `future`, and suspends the coroutine until it is complete. The `co_await` expression
/// returns the future's value or rethrows its exception.
template <class T>
auto operator co_await(Future<T>&& future) {
    return detail::FutureAwaiter<T>{detail::FutureAccess::take_state(std::move(future))};
}

/// Awaits the lvalue `future`, and consumes it as `get` does.
template <class T>
auto operator co_await(Future<T>& future) {
    return operator co_await(std::move(future));
}

}  // namespace v4
}  // namespace PTL

/// \cond
// Makes `PTL::Future<T>` a valid return type for a coroutine.
template <class T, class... Parameters>
struct std::coroutine_traits<PTL::Future<T>, Parameters...> {
    using promise_type = PTL::detail::CoroutinePromise<T>;
};
/// \endcond

#endif
