/// \file
/// The exception that reports cancelled work.
#pragma once

#include "PTL/detail/os/Config.hh"

#include <exception>
#include <stdexcept>

namespace PTL {
inline namespace v4 {

/// The exception of an algorithm, a graph run or a coroutine that cancellation left incomplete.
///
/// If it propagates out of a task of a cancelled group, that task counts as skipped, not as failed.
class PTL_API Cancelled : public std::runtime_error {
public:
    /// Creates the exception, whose message is "PTL: the work was cancelled".
    Cancelled() : std::runtime_error("PTL: the work was cancelled") {}
};

}  // namespace v4
}  // namespace PTL

namespace PTL::detail {

/// Returns true if `exception`, which must not be null, is a `Cancelled`.
PTL_API bool is_cancellation(const std::exception_ptr& exception) noexcept;

}  // namespace PTL::detail
