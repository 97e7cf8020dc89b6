/// \file
/// The handler for exceptions that no caller observes.
#pragma once

#include "PTL/detail/os/Config.hh"

#include <exception>
#include <string>
#include <string_view>

namespace PTL {
inline namespace v4 {

/// A function that receives each exception that no `join` or `get` will throw. `origin` describes
/// its source, such as "a future".
///
/// The handler may be called on any thread, and on several concurrently. It must not throw.
using FailureHandler = void (*)(std::string_view origin, const std::exception_ptr& exception);

/// Installs `handler` for the whole process, and returns the previous handler. Null restores the
/// default, which writes one line to standard error.
///
/// \code
/// PTL::set_failure_handler([](std::string_view origin, const std::exception_ptr&) {
///     std::cerr << "unobserved exception from " << origin << '\n';
///     std::abort();
/// });
/// \endcode
PTL_API FailureHandler set_failure_handler(FailureHandler handler) noexcept;

}  // namespace v4
}  // namespace PTL

namespace PTL::detail {

/// Passes `origin` and `exception`, which must not be null, to the current failure handler.
PTL_API void report_failure(std::string_view origin, const std::exception_ptr& exception) noexcept;

/// Writes `message` to standard error and aborts. It is for misuse that is detected where no
/// exception can be thrown.
[[noreturn]] void abort_with_message(const char* message) noexcept;

/// Returns the `what()` of `exception`, which must not be null, or a fixed description if it is not
/// a `std::exception`.
PTL_API std::string get_exception_message(const std::exception_ptr& exception);

}  // namespace PTL::detail
