#pragma once

#include "PTL/detail/tasks/FutureState.hh"

#include <exception>
#include <optional>
#include <type_traits>
#include <utility>

namespace PTL::detail {

/// The value of a `Future<void>`, so that generic code needs no special case for `void`.
struct Unit {};

/// The type that stores a result of type `T`.
template <class T>
using StoredValue = std::conditional_t<std::is_void_v<T>, Unit, T>;

/// Returns `fn(args...)`, or `Unit` if that call returns void.
template <class Fn, class... Args>
PTL_INLINE decltype(auto) invoke_for_value(Fn& fn, Args&&... args) {
    if constexpr (std::is_void_v<std::invoke_result_t<Fn&, Args...>>) {
        fn(std::forward<Args>(args)...);
        return Unit{};
    } else {
        return fn(std::forward<Args>(args)...);
    }
}

/// The shared state of a `Future<T>`: a `FutureState` with storage for the value. The producer
/// calls `store_result` and then `complete`, which publishes the value to the consumer.
template <class T>
class ValueState : public FutureState {
public:
    explicit ValueState(CompletionSource source) noexcept : FutureState(source) {}

    /// Returns the value for the caller to move from, or rethrows the state's exception. The state
    /// must be ready.
    PTL_INLINE StoredValue<T>&& take_value() {
        PTL_ASSERT(is_ready());
        if (PTL_UNLIKELY(has_exception())) throw_exception();
        return std::move(*value_);
    }

    /// Stores the result of `produce()` and returns null. If that throws, returns the exception.
    template <class Producer>
    std::exception_ptr store_result(Producer&& produce) noexcept {
        try {
            value_.emplace(produce());
            return nullptr;
        } catch (...) {
            return std::current_exception();
        }
    }

private:
    std::optional<StoredValue<T>> value_;
};

}  // namespace PTL::detail
