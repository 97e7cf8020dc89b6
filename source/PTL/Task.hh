/// \file
/// `PTL::PackagedTask`, the task object with a result in the PTL 3 interface.
#pragma once

#include "PTL/VTask.hh"
#include "PTL/detail/support/ClaimOnce.hh"
#include "PTL/detail/tasks/ValueState.hh"

#include <exception>
#include <future>
#include <memory>
#include <optional>
#include <tuple>
#include <type_traits>
#include <utility>

namespace PTL::detail {

/// The future state of a `PackagedTask`, whose task calls `Fn`. Unlike a `TaskState`, it converts
/// the result to `R`, and does not unwrap a returned future.
template <class R, class Fn>
class PackagedState final : public ValueState<R> {
public:
    template <class FnArg>
    PackagedState(std::in_place_t tag, FnArg&& fn)
        : ValueState<R>(CompletionSource::pool), fn_(tag, std::forward<FnArg>(fn)) {}

private:
    void execute() noexcept override {
        std::exception_ptr exception = this->store_result([this]() -> StoredValue<R> {
            if constexpr (std::is_void_v<R>) {
                (*fn_)();
                return {};
            } else {
                return (*fn_)();
            }
        });
        fn_.reset();
        this->complete(std::move(exception));
    }

    std::optional<Fn> fn_;
};

/// A continuation that moves the value or the exception of `source` into a `std::promise`.
template <class R>
class StdPromiseState final : public FutureState {
public:
    explicit StdPromiseState(IntrusivePtr<ValueState<R>> source)
        : FutureState(CompletionSource::inputs), source_(std::move(source)) {}

    /// Attaches the continuation to `source`, and returns the future of the promise. Call it once.
    std::future<R> get_future() {
        add_dependencies(source_);
        return promise_.get_future();
    }

private:
    void on_inputs_ready() noexcept override {
        std::exception_ptr exception;
        try {
            if constexpr (std::is_void_v<R>) {
                source_->take_value();
                promise_.set_value();
            } else {
                promise_.set_value(source_->take_value());
            }
        } catch (...) {
            exception = std::current_exception();
        }
        if (exception) promise_.set_exception(std::move(exception));
    }

    IntrusivePtr<ValueState<R>> source_;
    std::promise<R> promise_;
};

}  // namespace PTL::detail

namespace PTL {
inline namespace v4 {

/// The base class of `PackagedTask`: a task object with a result of type `R`.
///
/// The task can be started once, by `ThreadPool::add_task` or `operator()`. Its result can be
/// retrieved once, by `get` or `get_future`. A second attempt at either throws `std::future_error`.
template <class R>
class TaskFuture : public VTask {
public:
    /// The type that `get` returns.
    using result_type = R;
    /// The type that `get_future` returns.
    using future_type = std::future<R>;

    /// Does not wait for the task. If it was never started, a future from `get_future` receives
    /// `std::future_errc::broken_promise`.
    ~TaskFuture() override {
        if (start_flag_.is_claimed()) return;
        state_->mark_exception_observed();
        state_->complete(
            std::make_exception_ptr(std::future_error(std::future_errc::broken_promise)));
    }

    /// Runs the task on the calling thread, instead of on a pool.
    void operator()() final { claim_start()->execute_inline(); }

    /// Waits until the task has completed, without retrieving its result. If the task is queued on
    /// the calling worker's pool and has not started, that worker runs it.
    void wait() const { state_->wait(); }

    /// Waits as `wait` does, and then returns the task's result or rethrows its exception.
    R get() {
        const auto state = claim_result();
        state->wait();
        return static_cast<R>(state->take_value());
    }

    /// Returns a `std::future` for the result. A worker that waits for that future blocks without
    /// running any task, so prefer `get` inside tasks.
    std::future<R> get_future() {
        auto source = claim_result();
        return detail::make_state<detail::StdPromiseState<R>>(std::move(source))->get_future();
    }

protected:
    /// A reference to the shared state that holds the task and its result.
    using State = detail::IntrusivePtr<detail::ValueState<R>>;

    /// Takes over `state`, whose task must not have started.
    explicit TaskFuture(State state) noexcept : state_(std::move(state)) {}

private:
    void enqueue(detail::Scheduler& scheduler, const std::shared_ptr<VTask>& /*self*/) final {
        const State state = claim_start();
        try {
            state->schedule_task(scheduler);
        } catch (...) {
            start_flag_.reset();
            throw;
        }
    }

    /// Returns the state to the first caller that starts the task, and throws for any other.
    State claim_start() {
        start_flag_.claim_or_throw<std::future_error>(std::future_errc::promise_already_satisfied);
        return state_;
    }

    /// Returns the state to the first caller that retrieves the result, and throws for any other.
    State claim_result() {
        result_flag_.claim_or_throw<std::future_error>(std::future_errc::future_already_retrieved);
        return state_;
    }

    const State state_;
    detail::ClaimOnce start_flag_;
    detail::ClaimOnce result_flag_;
};

/// A task object that calls a function with stored arguments of the types `Args`, and converts its
/// result to `R`.
///
/// \code
/// auto task = std::make_shared<PTL::PackagedTask<int, int>>([](int x) { return x * x; }, 7);
/// pool.add_task(task);
/// int square = task->get();
/// \endcode
template <class R, class... Args>
class PackagedTask : public TaskFuture<R> {
public:
    /// Stores `fn` and `args`. If a type in `Args` is a reference, that argument is stored by
    /// reference, and must stay valid until the task has run.
    template <class Fn>
    explicit PackagedTask(Fn fn, Args... args)
        : TaskFuture<R>(
              make_state([fn = std::move(fn), stored_args = std::tuple<Args...>(std::forward<Args>(
                                                  args)...)]() mutable -> decltype(auto) {
                  return std::apply(fn, std::move(stored_args));
              })) {}

private:
    template <class Call>
    static typename TaskFuture<R>::State make_state(Call call) {
        return detail::make_state<detail::PackagedState<R, Call>>(std::in_place, std::move(call));
    }
};

/// An alias of `PackagedTask`.
template <class R, class... Args>
using Task = PackagedTask<R, Args...>;

}  // namespace v4
}  // namespace PTL
