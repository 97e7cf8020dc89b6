/// \file
/// Runtime assertions for preconditions and invariants.
#pragma once

#include "PTL/detail/os/Config.hh"

namespace PTL::detail {

/// Writes `expression`, `message`, `file` and `line` to standard error, and aborts.
///
/// Every build of the library defines this function, so an application may define
/// `PTL_ENABLE_ASSERTIONS` independently of the library that it links.
[[noreturn]] PTL_API void abort_on_failed_assertion(const char* expression, const char* message,
                                                    const char* file, int line) noexcept;

}  // namespace PTL::detail

/// `PTL_ASSERT(condition)` and `PTL_ASSERT(condition, "message")` abort if `condition` is false.
///
/// The condition is always compiled, but it is evaluated only if `PTL_ENABLE_ASSERTIONS` is
/// defined, so it must have no side effects. A condition with a comma in a template argument list
/// needs its own parentheses. No type's layout may depend on `PTL_ENABLE_ASSERTIONS`.
#define PTL_ASSERT(...) PTL_ASSERT_WITH_MESSAGE(__VA_ARGS__, "", unused)

// NOLINTBEGIN(readability-simplify-boolean-expr)
#ifdef PTL_ENABLE_ASSERTIONS
#define PTL_ASSERT_WITH_MESSAGE(condition, message, ...) \
    (PTL_LIKELY(condition)                               \
         ? static_cast<void>(0)                          \
         : ::PTL::detail::abort_on_failed_assertion(#condition, message, __FILE__, __LINE__))
#else
#define PTL_ASSERT_WITH_MESSAGE(condition, message, ...) \
    static_cast<void>(false && static_cast<bool>(condition))
#endif
// NOLINTEND(readability-simplify-boolean-expr)
