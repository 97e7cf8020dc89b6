/// \file
/// Calls of user-provided functions whose parameters may be values or references.
#pragma once

#include "PTL/detail/os/Config.hh"

#include <type_traits>
#include <utility>

namespace PTL::detail {

/// Calls `fn` with `args` forwarded, so that it can move from the rvalues among them. If `fn` does
/// not accept that, as when it takes a `T&`, passes all of `args` as lvalues.
template <class Fn, class... Args>
PTL_INLINE decltype(auto) invoke_preferring_rvalues(Fn& fn, Args&&... args) {
    if constexpr (std::is_invocable_v<Fn&, Args...>) {
        return fn(std::forward<Args>(args)...);
    } else {
        return fn(args...);
    }
}

/// Calls `fn` as `invoke_preferring_rvalues` does, and returns `consumer(result)`. Use this if `fn`
/// may return a reference: that can refer to a converted argument, which is destroyed at the end of
/// the expression that calls `fn`.
template <class Consumer, class Fn, class... Args>
PTL_INLINE auto invoke_and_consume(Consumer consumer, Fn& fn, Args&&... args) {
    if constexpr (std::is_invocable_v<Fn&, Args...>) {
        return consumer(fn(std::forward<Args>(args)...));
    } else {
        return consumer(fn(args...));
    }
}

}  // namespace PTL::detail
