/// \file
/// `PTL::Promise` and `PTL::make_ready_future`: futures that the application completes.
#pragma once

#include "PTL/Future.hh"
#include "PTL/detail/support/ClaimOnce.hh"

#include <exception>
#include <stdexcept>
#include <type_traits>
#include <utility>

namespace PTL {
inline namespace v4 {

/// The exception of a future whose `Promise` was destroyed without being set.
class PTL_API BrokenPromise : public std::logic_error {
public:
    /// Constructs the exception, with a fixed message.
    BrokenPromise()
        : std::logic_error(
              "PTL: a Promise was destroyed before it was set. Call set_value or set_exception on "
              "every path.") {}
};

/// The producer side of a `Future`, for a result that comes from outside the library.
///
/// \code
/// PTL::Promise<int> promise;
/// PTL::Future<int> reply = promise.get_future();
/// client.on_reply([&](int status) { promise.set_value(status); });
/// \endcode
///
/// Any thread may set the promise. Setting it twice, calling `get_future` twice, or using a promise
/// that has been moved from throws `std::logic_error`.
template <class T>
class Promise {
public:
    /// Constructs a promise that has not been set.
    Promise() = default;
    /// Takes the state of the argument.
    Promise(Promise&&) noexcept = default;

    /// Abandons this promise's state as the destructor does, and takes the state of `other`.
    Promise& operator=(Promise&& other) noexcept {
        Promise replaced(std::move(other));
        std::swap(state_, replaced.state_);
        return *this;
    }

    /// Fails the future with `BrokenPromise`, if it has been retrieved and the promise is not set.
    ~Promise() {
        if (!state_ || !state_->future_claim.is_claimed() || !state_->result_claim.try_claim())
            return;
        // No work has failed, so there is nothing to report if the future is discarded too.
        state_->mark_exception_observed();
        std::exception_ptr exception = detail::create_exception_ptr<BrokenPromise>();
        state_->complete(std::move(exception));
    }

    /// Returns the future. It may be called before or after the promise is set.
    Future<T> get_future() {
        return detail::FutureAccess::make_future<T>(
            claim_once(&State::future_claim,
                       "PTL: Promise::get_future was called twice. A Promise has one Future; use "
                       "PTL::after to make several tasks depend on it."));
    }

    /// Completes the future with a `T` constructed from `args`. If that constructor throws, the
    /// future holds its exception.
    template <class... Args>
    void set_value(Args&&... args) {
        const auto state = claim_once(&State::result_claim, already_set_message);
        state->complete(
            state->store_result([&] { return construct_value(std::forward<Args>(args)...); }));
    }

    /// Completes the future with `exception`. Throws `std::invalid_argument` if that is null.
    void set_exception(std::exception_ptr exception) {
        if (!exception) {
            throw std::invalid_argument(
                "PTL: Promise::set_exception was called with a null exception_ptr. Pass the result "
                "of std::make_exception_ptr, or of std::current_exception in a catch block.");
        }
        claim_once(&State::result_claim, already_set_message)->complete(std::move(exception));
    }

private:
    struct State final : detail::ValueState<T> {
        State() noexcept : detail::ValueState<T>(detail::CompletionSource::promise) {}

        detail::ClaimOnce future_claim;  ///< Claimed by `get_future`.
        detail::ClaimOnce result_claim;  ///< Claimed by the call that completes the state.
    };

    static constexpr const char* already_set_message =
        "PTL: this Promise has already been set. Call set_value or set_exception only once.";

    template <class... Args>
    static detail::StoredValue<T> construct_value(Args&&... args) {
        static_assert(std::is_constructible_v<detail::StoredValue<T>, Args...>,
                      "the Promise's value type cannot be constructed from these arguments");
        return detail::StoredValue<T>(std::forward<Args>(args)...);
    }

    /// Claims `flag`, or throws `error_message`. Returns a new reference to the state, because the
    /// consumer may destroy this promise as soon as the state is complete.
    detail::IntrusivePtr<State> claim_once(detail::ClaimOnce State::* flag,
                                           const char* error_message) {
        if (!state_) {
            throw std::logic_error(
                "PTL: this Promise has been moved from. Use the Promise that it was moved to.");
        }
        ((*state_).*flag).template claim_or_throw<std::logic_error>(error_message);
        return state_;
    }

    detail::IntrusivePtr<State> state_ = detail::make_state<State>();
};

/// Returns a future that is already complete and holds `value`.
template <class T>
Future<std::decay_t<T>> make_ready_future(T&& value) {
    Promise<std::decay_t<T>> promise;
    promise.set_value(std::forward<T>(value));
    return promise.get_future();
}

/// Returns a `Future<void>` that is already complete.
inline Future<void> make_ready_future() {
    Promise<void> promise;
    promise.set_value();
    return promise.get_future();
}

}  // namespace v4
}  // namespace PTL
