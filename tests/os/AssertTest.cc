#include "PTL/detail/os/Assert.hh"

#include "tests/harness/BuildConfig.hh"

#include <gtest/gtest.h>

namespace test {
namespace {

TEST(Assert, EvaluatesConditionOnlyIfEnabled) {
    int evaluation_count = 0;
    const auto evaluate = [&] { return ++evaluation_count > 0; };
    PTL_ASSERT(evaluate());
    PTL_ASSERT(evaluate(), "the message");
    EXPECT_EQ(evaluation_count, has_assertions ? 2 : 0);
}

}  // namespace
}  // namespace test
