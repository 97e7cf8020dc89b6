// The accumulator of a reduction or a scan: its type, its initial value and its update.
#pragma once

#include "PTL/detail/os/Config.hh"
#include "PTL/detail/support/Invoke.hh"

#include <cstdint>
#include <type_traits>
#include <utility>

namespace PTL::detail {

/// C++20's `std::type_identity`.
template <class T>
struct TypeIdentity {
    using type = T;  // NOLINT(readability-identifier-naming): as in std::common_type.
};

/// The common type of `Initial` and `Item` if both are arithmetic, and otherwise `Initial`. A sum
/// of doubles that starts from the literal `0` is therefore a double.
template <class Initial, class Item>
using AccumulatorType =
    typename std::conditional_t<std::is_arithmetic_v<Initial> && std::is_arithmetic_v<Item>,
                                std::common_type<Initial, Item>, TypeIdentity<Initial>>::type;

[[noreturn]] PTL_API void throw_negative_initial_value(std::intmax_t initial);

/// Converts `initial` to `T`. Throws `std::invalid_argument` if it is negative and `T` is unsigned.
template <class T, class Initial>
T make_accumulator(Initial initial) {
    if constexpr (std::is_unsigned_v<T> && std::is_signed_v<Initial>) {
        if (initial < 0) throw_negative_initial_value(initial);
    }
    return static_cast<T>(std::move(initial));
}

/// Returns `op(left, right)` as a `T`. Passes `left` as an rvalue, unless `op` requires lvalues.
template <class T, class Op, class Right>
PTL_INLINE T apply_binary_op(const Op& op, T left, Right&& right) {
    const auto convert = [](auto&& result) {
        return static_cast<T>(std::forward<decltype(result)>(result));
    };
    return invoke_and_consume(convert, op, std::move(left), std::forward<Right>(right));
}

}  // namespace PTL::detail
