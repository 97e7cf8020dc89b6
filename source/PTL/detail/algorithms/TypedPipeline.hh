// The typed half of a pipeline: the stages' callables, and the values that pass between them.
#pragma once

#include "PTL/Future.hh"
#include "PTL/detail/algorithms/PipelineDescriptor.hh"

#include <array>
#include <cstddef>
#include <optional>
#include <tuple>
#include <type_traits>
#include <utility>
#include <vector>

namespace PTL::detail {

/// The result of `serial_stage` and `parallel_stage`.
template <bool Serial, class Fn>
struct Stage {
    static constexpr bool is_serial = Serial;
    Fn fn;
};

/// Returns whether a stage may move from its input: `Fn` accepts an rvalue, and no later stage
/// receives the same item.
template <bool IsLast, class Fn, class Item>
constexpr bool can_consume_item() noexcept {
    if constexpr (std::is_invocable_v<Fn&, Item>) {
        using Result = std::decay_t<std::invoke_result_t<Fn&, Item>>;
        return IsLast || !std::is_void_v<typename UnwrapFuture<Result>::Type>;
    }
    return false;
}

/// Calls `fn` with `item`, as an rvalue if `fn` may consume it. Returns `Unit` for a void result.
template <bool IsLast, class Fn, class Item>
decltype(auto) invoke_stage(Fn& fn, Item& item) {
    if constexpr (can_consume_item<IsLast, Fn, Item>()) {
        return invoke_for_value(fn, std::move(item));
    } else {
        static_assert(std::is_invocable_v<Fn&, Item&>,
                      "a pipeline stage must accept the result of the previous stage; a stage that "
                      "returns void passes its input on, and so must accept it as an lvalue");
        return invoke_for_value(fn, item);
    }
}

/// The value that a stage produces: `Unit` for void, and the value type for a future.
template <class Result>
using StageValue = StoredValue<typename UnwrapFuture<std::decay_t<Result>>::Type>;

/// `Type` is the tuple `Values`, extended by an optional value for each of `Stages`. The first of
/// `Stages` takes an `Item`.
template <class Values, class Item, class... Stages>
struct ValuesOfStages {
    using Type = Values;
};

template <class... Values, class Item, class Next, class... Stages>
struct ValuesOfStages<std::tuple<Values...>, Item, Next, Stages...> {
    using Value = StageValue<decltype(invoke_stage<(sizeof...(Stages) == 0)>(
        std::declval<Next&>().fn, std::declval<Item&>()))>;
    using Type =
        typename ValuesOfStages<std::tuple<Values..., std::optional<Value>>,
                                std::conditional_t<std::is_same_v<Value, Unit>, Item, Value>,
                                Stages...>::Type;
};

/// Stores the values of the items in flight, and implements a `StageVTable` for each stage. The
/// source is stage 0.
///
/// It is on the stack of the caller of `parallel_pipeline`. Workers call its operations without a
/// lock, because `Pipeline` gives each token to one thread at a time.
template <class Source, class... Stages>
class TypedPipeline {
public:
    TypedPipeline(std::size_t token_count, Source& source, Stages&... stages)
        : callables_(source, stages...), tokens_(token_count) {}

    /// Runs the pipeline to completion. A null `pool` selects the calling thread's default pool.
    void run(ThreadPool* pool) {
        static constexpr auto vtables = make_vtables(std::index_sequence_for<Source, Stages...>());
        run_pipeline(pool, {this, vtables.data(), vtables.size(), tokens_.size(), discard_item});
    }

private:
    static_assert(sizeof...(Stages) < PipelineDescriptor::max_stage_count,
                  "a pipeline can have at most 31 stages after its source");

    using Callables = std::tuple<Source&, Stages&...>;
    /// The `std::optional` that the source produces.
    using SourceResult = StageValue<std::invoke_result_t<Source&>>;
    using Item = typename SourceResult::value_type;
    /// One `std::optional` for the output of each stage.
    using Values = typename ValuesOfStages<std::tuple<std::optional<Item>>, Item, Stages...>::Type;

    template <std::size_t Index>
    using Value = typename std::tuple_element_t<Index, Values>::value_type;

    struct alignas(cache_line_bytes) TokenStorage {
        Values values;
    };

    template <std::size_t... Index>
    static constexpr auto make_vtables(std::index_sequence<Index...> /*indices*/) noexcept {
        constexpr std::array<bool, sizeof...(Index)> is_serial{true, Stages::is_serial...};
        return std::array{
            StageVTable{is_serial[Index], run_stage<Index>, get_collect_function<Index>()}...};
    }

    static Values& get_values(void* self, std::size_t token_index) noexcept {
        return static_cast<TypedPipeline*>(self)->tokens_[token_index].values;
    }

    /// Returns the item as it leaves stage `Index`: the output of the last stage, up to `Index`,
    /// that does not return void.
    template <std::size_t Index>
    static auto& get_output(Values& values) noexcept {
        if constexpr (std::is_same_v<Value<Index>, Unit>) {
            return get_output<Index - 1>(values);
        } else {
            return std::get<Index>(values);
        }
    }

    /// Stores `result` as the output of stage `Index`, and then destroys the stage's input, unless
    /// the stage passes that on. The last stage's result is discarded.
    template <std::size_t Index, class Result>
    static StageResult store_output(Values& values, [[maybe_unused]] Result&& result) {
        if constexpr (Index == 0) {
            if (!result) return StageResult::end_of_input;
            if (sizeof...(Stages) != 0) std::get<0>(values).emplace(*std::forward<Result>(result));
        } else if constexpr (Index == sizeof...(Stages)) {
            get_output<Index - 1>(values).reset();
        } else if constexpr (!std::is_same_v<Value<Index>, Unit>) {
            std::get<Index>(values).emplace(std::forward<Result>(result));
            get_output<Index - 1>(values).reset();
        }
        return StageResult::completed;
    }

    template <std::size_t Index>
    static decltype(auto) invoke_callable(Callables& callables, [[maybe_unused]] Values& values) {
        if constexpr (Index == 0) {
            return std::get<0>(callables)();
        } else {
            return invoke_stage<(Index == sizeof...(Stages))>(std::get<Index>(callables).fn,
                                                              *get_output<Index - 1>(values));
        }
    }

    template <std::size_t Index>
    using CallableResult = UnwrapFuture<std::decay_t<decltype(invoke_callable<Index>(
        std::declval<Callables&>(), std::declval<Values&>()))>>;

    template <std::size_t Index>
    static StageResult run_stage(void* self, std::size_t token_index,
                                 [[maybe_unused]] FutureStatePtr& future) {
        Callables& callables = static_cast<TypedPipeline*>(self)->callables_;
        Values& values = get_values(self, token_index);
        if constexpr (CallableResult<Index>::is_future) {
            future = FutureAccess::take_state(invoke_callable<Index>(callables, values));
            return StageResult::pending;
        } else {
            return store_output<Index>(values, invoke_callable<Index>(callables, values));
        }
    }

    template <std::size_t Index>
    static StageResult collect_result(void* self, std::size_t token_index, FutureState& future) {
        using State = ValueState<typename CallableResult<Index>::Type>;
        return store_output<Index>(get_values(self, token_index),
                                   static_cast<State&>(future).take_value());
    }

    template <std::size_t Index>
    static constexpr decltype(StageVTable::collect_result) get_collect_function() noexcept {
        if constexpr (CallableResult<Index>::is_future) return collect_result<Index>;
        return nullptr;
    }

    static void discard_item(void* self, std::size_t token_index) noexcept {
        std::apply([](auto&... value) { (value.reset(), ...); }, get_values(self, token_index));
    }

    Callables callables_;
    std::vector<TokenStorage> tokens_;
};

}  // namespace PTL::detail
