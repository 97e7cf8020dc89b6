#include "gpu/launch/WorkItemError.hh"

#include "tests/harness/Harness.hh"

#include <exception>
#include <optional>
#include <stdexcept>

namespace test {
namespace {

using PTL::detail::FailureDescription;
using PTL::detail::make_work_item_error;

/// Returns the exception of a host item called `name` whose dependency failed with `exception`.
std::exception_ptr make_dependent_error(const char* name, const std::exception_ptr& exception) {
    try {
        throw_dependency_failure(FailureDescription::from_exception(exception));
    } catch (...) {
        return make_work_item_error(name, std::nullopt, std::current_exception());
    }
}

TEST(WorkItemError, NamesItemAndDeviceAndNestsCause) {
    const std::exception_ptr exception =
        make_work_item_error("scale", 1, std::make_exception_ptr(std::out_of_range("bad index")));
    try {
        std::rethrow_exception(exception);
    } catch (const PTL::gpu::Error& error) {
        EXPECT_STREQ(error.what(), "PTL: \"scale\" failed on device 1: bad index");
        EXPECT_THROW(std::rethrow_if_nested(error), std::out_of_range);
    }
}

TEST(WorkItemError, PreservesRootCauseThroughExceptions) {
    std::exception_ptr exception = std::make_exception_ptr(std::runtime_error("no input"));
    for (const char* name : {"first", "second", "third"})
        exception = make_dependent_error(name, exception);
    EXPECT_EQ(FailureDescription::from_exception(exception).message,
              "PTL: \"third\" failed on the host: a dependency failed: no input");
}

TEST(WorkItemError, QuotesWholeCauseThatResemblesDependencyFailure) {
    constexpr const char* message = "decoder: a dependency failed: libpng";
    const std::exception_ptr exception =
        make_dependent_error("item", std::make_exception_ptr(std::runtime_error(message)));
    EXPECT_EQ(FailureDescription::from_exception(exception).get_root_cause(), message);
}

}  // namespace
}  // namespace test
