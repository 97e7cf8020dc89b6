/// \file
/// Binding of a task's function to its arguments.
#pragma once

#include "PTL/detail/os/Config.hh"

#include <tuple>
#include <type_traits>
#include <utility>

namespace PTL::detail {

/// A function with copies of its arguments. A call moves the arguments, so call it only once.
template <class Fn, class... Args>
struct BoundCall {
    static_assert(std::is_invocable_v<Fn&, Args...>,
                  "a task gets copies of its arguments as rvalues; use std::ref for a reference");

    Fn fn;
    std::tuple<Args...> args;

    decltype(auto) operator()() { return std::apply(fn, std::move(args)); }
};

/// Returns a `BoundCall` that holds decayed copies of `fn` and `args`, as `std::thread` would. If
/// there are no `args`, returns a reference to `fn` itself, which saves the caller one move.
template <class Fn, class... Args>
PTL_INLINE decltype(auto) bind_arguments(Fn&& fn, Args&&... args) {
    if constexpr (sizeof...(Args) == 0) {
        return std::forward<Fn>(fn);
    } else {
        return BoundCall<std::decay_t<Fn>, std::decay_t<Args>...>{
            std::forward<Fn>(fn), std::tuple<std::decay_t<Args>...>(std::forward<Args>(args)...)};
    }
}

}  // namespace PTL::detail
