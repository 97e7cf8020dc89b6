// The errors with which work items fail.
#pragma once

#include "PTL/gpu/Error.hh"

#include <cstddef>
#include <exception>
#include <optional>
#include <string>
#include <string_view>

namespace PTL::detail {

/// An error message, and the position in it of the failure that caused all others.
///
/// An item whose dependency failed quotes only the root cause, because quoting the whole message of
/// the dependency would make the message grow with each link of a chain.
struct FailureDescription {
    /// Describes `exception`. Unless that is a `WorkItemError`, it is its own root cause.
    static FailureDescription from_exception(const std::exception_ptr& exception);

    std::string_view get_root_cause() const noexcept {
        return std::string_view(message).substr(root_cause_offset);
    }

    std::string message;
    std::size_t root_cause_offset = 0;  ///< 0 unless the failure was caused by a dependency.
};

/// A `gpu::Error` that preserves a `FailureDescription`, also when a task or a continuation
/// propagates the exception to another item.
class WorkItemError : public gpu::Error {
public:
    explicit WorkItemError(const FailureDescription& failure)
        : Error(failure.message), root_cause_offset_(failure.root_cause_offset) {}

    std::size_t get_root_cause_offset() const noexcept { return root_cause_offset_; }

private:
    std::size_t root_cause_offset_;
};

/// Returns a `WorkItemError` that nests `cause`. Its message has `item_name`, `device` (or "the
/// host" if that is empty) and the message of `cause`.
std::exception_ptr make_work_item_error(std::string_view item_name, std::optional<int> device,
                                        const std::exception_ptr& cause) noexcept;

/// Throws the cause with which an item fails when a dependency has failed with `failure`.
[[noreturn]] void throw_dependency_failure(const FailureDescription& failure);

}  // namespace PTL::detail
