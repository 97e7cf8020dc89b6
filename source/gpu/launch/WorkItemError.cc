#include "gpu/launch/WorkItemError.hh"

#include "PTL/Failure.hh"
#include "PTL/detail/os/AllocationRetry.hh"

#include <format>

namespace PTL::detail {

FailureDescription FailureDescription::from_exception(const std::exception_ptr& exception) {
    FailureDescription failure{.message = get_exception_message(exception)};
    try {
        std::rethrow_exception(exception);
    } catch (const WorkItemError& error) {
        failure.root_cause_offset = error.get_root_cause_offset();
    } catch (...) {  // NOLINT(bugprone-empty-catch): any other exception is its own root cause.
    }
    return failure;
}

std::exception_ptr make_work_item_error(std::string_view item_name, std::optional<int> device,
                                        const std::exception_ptr& cause) noexcept {
    const WorkItemError error = retry_on_bad_alloc([&] {
        const std::string prefix =
            device ? std::format("PTL: \"{}\" failed on device {}: ", item_name, *device)
                   : std::format("PTL: \"{}\" failed on the host: ", item_name);
        FailureDescription failure = FailureDescription::from_exception(cause);
        failure.message.insert(0, prefix);
        if (failure.root_cause_offset != 0) failure.root_cause_offset += prefix.size();
        return WorkItemError(failure);
    });
    try {
        try {
            std::rethrow_exception(cause);
        } catch (...) {
            std::throw_with_nested(error);
        }
    } catch (...) {
        return std::current_exception();
    }
}

void throw_dependency_failure(const FailureDescription& failure) {
    constexpr std::string_view prefix = "a dependency failed: ";
    throw WorkItemError({.message = std::string(prefix).append(failure.get_root_cause()),
                         .root_cause_offset = prefix.size()});
}

}  // namespace PTL::detail
