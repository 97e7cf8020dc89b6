/// \file
/// `PTL::when_all`: combines several futures into one.
#pragma once

#include "PTL/Future.hh"

#include <exception>
#include <optional>
#include <tuple>
#include <type_traits>
#include <utility>
#include <vector>

namespace PTL::detail {

/// The state of `when_all`. It has no task: the thread that completes the last input calls
/// `Collector`, which holds the inputs with their value types and returns the combined value.
template <class T, class Collector>
class WhenAllState final : public ValueState<T> {
public:
    WhenAllState(const FutureStateVector& inputs, Collector collector)
        : ValueState<T>(CompletionSource::inputs), collector_(std::move(collector)) {
        for (const FutureStatePtr& input : inputs) this->propagate_scheduling_info(*input);
    }

private:
    void on_inputs_ready() noexcept override {
        std::exception_ptr exception = this->store_result(*collector_);
        collector_.reset();
        this->complete(std::move(exception));
    }

    std::optional<Collector> collector_;
};

/// Returns a future of `collector()`, which is called once all `inputs` are ready.
template <class T, class Collector>
Future<T> make_when_all_future(FutureStateVector inputs, Collector collector) {
    auto state = make_state<WhenAllState<T, Collector>>(inputs, std::move(collector));
    state->add_dependencies(std::move(inputs));
    return FutureAccess::make_future<T>(std::move(state));
}

/// Moves the value of the ready `state` into a tuple of one element, or of none if `T` is void.
template <class T>
auto take_value_as_tuple(ValueState<T>& state) {
    if constexpr (std::is_void_v<T>) {
        return std::tuple<>();
    } else {
        return std::tuple<T>(state.take_value());
    }
}

}  // namespace PTL::detail

namespace PTL {
inline namespace v4 {

/// Consumes `futures`, and returns a `Future<std::vector<T>>` of their values in the same order, or
/// a `Future<void>` if `T` is void.
///
/// \code
/// std::vector<int> sizes = PTL::when_all(std::move(downloads)).get();
/// \endcode
///
/// The result completes when all `futures` are complete. If any has failed, the result holds the
/// exception of the first such in the vector, and the other exceptions go to the failure handler.
template <class T>
auto when_all(std::vector<Future<T>> futures) {
    using Result = std::conditional_t<std::is_void_v<T>, void, std::vector<detail::StoredValue<T>>>;
    detail::FutureStateVector inputs;
    inputs.reserve(futures.size());
    for (const Future<T>& future : futures)
        inputs.push_back(detail::FutureAccess::get_state(future));

    auto collect_values = [futures = std::move(futures)]() mutable {
        detail::StoredValue<Result> values;
        if constexpr (std::is_void_v<T>) {
            for (Future<T>& future : futures) future.get();
        } else {
            values.reserve(futures.size());
            for (Future<T>& future : futures) values.push_back(future.get());
        }
        return values;
    };
    return detail::make_when_all_future<Result>(std::move(inputs), std::move(collect_values));
}

/// Consumes `futures`, which may have different types, and returns a future of a `std::tuple` of
/// their values. Void futures have no element; if all are void, the result is a `Future<void>`.
///
/// \code
/// auto [name, age] = PTL::when_all(find_name(), find_age()).get();
/// \endcode
///
/// The result completes when all `futures` are complete. If any has failed, the result holds the
/// exception of the leftmost such, and the other exceptions go to the failure handler.
template <class... Ts>
auto when_all(Future<Ts>... futures) {
    using detail::FutureAccess;
    auto collect_values = [](const detail::IntrusivePtr<detail::ValueState<Ts>>&... states) {
        // Unlike function arguments, a comma fold is evaluated from left to right.
        (static_cast<void>(states->take_value()), ...);
        if constexpr ((std::is_void_v<Ts> && ...)) {
            return detail::Unit{};
        } else {
            return std::tuple_cat(detail::take_value_as_tuple(*states)...);
        }
    };
    using Values = decltype(collect_values(FutureAccess::get_state(futures)...));
    using Result = std::conditional_t<std::is_same_v<Values, detail::Unit>, void, Values>;

    return detail::make_when_all_future<Result>(
        {FutureAccess::get_state(futures)...},
        [collect_values, states = std::make_tuple(FutureAccess::get_state(futures)...)] {
            return std::apply(collect_values, states);
        });
}

}  // namespace v4
}  // namespace PTL
