#pragma once

#include "PTL/detail/tasks/ValueState.hh"

#include <exception>
#include <optional>
#include <type_traits>
#include <utility>

namespace PTL {
inline namespace v4 {
template <class T>
class Future;
}
}  // namespace PTL

namespace PTL::detail {

/// `Type` is `T` if `Result` is `Future<T>`, and `Result` otherwise.
template <class Result>
struct UnwrapFuture {
    using Type = Result;
    static constexpr bool is_future = false;
};

template <class T>
struct UnwrapFuture<Future<T>> {
    using Type = T;
    static constexpr bool is_future = true;
};

/// Describes the result of a task that calls `Fn`. A returned future stands for its value.
template <class Fn>
using TaskResult = UnwrapFuture<std::decay_t<std::invoke_result_t<Fn&>>>;

/// Converts between a `Future` and its shared state, for the rest of the library.
struct FutureAccess {
    /// Returns the state of `future`. Throws `std::logic_error` if the future is empty.
    template <class T>
    static const IntrusivePtr<ValueState<T>>& get_state(const Future<T>& future) {
        return future.get_checked_state();
    }

    /// Consumes `future` and returns its state. Throws `std::logic_error` if the future is empty.
    template <class T>
    static IntrusivePtr<ValueState<T>> take_state(Future<T>&& future) {
        future.get_checked_state();
        return std::move(future.state_);
    }

    template <class T>
    static Future<T> make_future(IntrusivePtr<ValueState<T>> state) noexcept {
        return Future<T>(std::move(state));
    }
};

/// The state of a future whose result comes from calling `Fn` in a task.
///
/// If `Fn` returns a future, that future becomes this state's input, and supplies its result. The
/// closure is destroyed only then, because the pending work may use its captures.
template <class Fn>
class TaskState final : public ValueState<typename TaskResult<Fn>::Type> {
public:
    using Value = typename TaskResult<Fn>::Type;

    template <class Callable>
    TaskState(std::in_place_t /*tag*/, Callable&& fn)
        : ValueState<Value>(CompletionSource::pool),
          fn_(std::in_place, std::forward<Callable>(fn)) {}

private:
    void execute() noexcept override {
        if (PTL_UNLIKELY(this->has_exception())) return complete_task(this->take_input_exception());
        if constexpr (TaskResult<Fn>::is_future) {
            std::exception_ptr exception;
            try {
                auto returned = FutureAccess::take_state((*fn_)());
                this->throw_if_dependency_cycle(*returned);
                returned_future_ = std::move(returned);
                return returned_future_->is_ready() ? on_inputs_ready()
                                                    : this->add_dependencies(returned_future_);
            } catch (...) {
                exception = std::current_exception();
            }
            complete_task(std::move(exception));
        } else {
            complete_task(
                this->store_result([this]() -> decltype(auto) { return invoke_for_value(*fn_); }));
        }
    }

    void on_inputs_ready() noexcept override {
        std::exception_ptr exception = this->store_result(
            [this]() -> decltype(auto) { return returned_future_->take_value(); });
        returned_future_ = {};
        complete_task(std::move(exception));
    }

    /// Destroys the closure before it completes the state, so no waiter sees live captures.
    void complete_task(std::exception_ptr exception) noexcept {
        fn_.reset();
        this->complete(std::move(exception));
    }

    std::optional<Fn> fn_;
    IntrusivePtr<ValueState<Value>> returned_future_;
};

/// Returns a new, unscheduled `TaskState` that owns `fn`.
template <class Fn>
auto make_task_state(Fn&& fn) {
    return make_state<TaskState<std::decay_t<Fn>>>(std::in_place, std::forward<Fn>(fn));
}

/// Returns the `Future` of `state`.
template <class Fn>
auto make_task_future(IntrusivePtr<TaskState<Fn>> state) noexcept {
    return FutureAccess::make_future<typename TaskState<Fn>::Value>(std::move(state));
}

}  // namespace PTL::detail
