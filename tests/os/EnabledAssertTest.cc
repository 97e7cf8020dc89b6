// This file is always compiled with PTL_ENABLE_ASSERTIONS.

#include "PTL/detail/os/Assert.hh"

#include <gtest/gtest.h>

#include <string>

namespace test {
namespace {

constexpr int positive_check_line = __LINE__ + 2;
constexpr int require_positive(int value) {
    PTL_ASSERT(value > 0, "the value must be positive");
    return value;
}

static_assert(require_positive(1) == 1);

TEST(Assert, PrintsLocationExpressionAndMessage) {
    EXPECT_DEATH(require_positive(0),
                 "PTL: .*EnabledAssertTest.cc:" + std::to_string(positive_check_line) +
                     ": assertion `value > 0` failed: the value must be positive");
}

TEST(Assert, PrintsExpressionWithoutMessage) {
    const std::string text = "not empty";
    EXPECT_DEATH(PTL_ASSERT(text.empty()), "assertion `text.empty..` failed\r?\n");
}

}  // namespace
}  // namespace test
