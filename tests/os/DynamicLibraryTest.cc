#include "os/DynamicLibrary.hh"

#include "tests/harness/System.hh"

#include <gtest/gtest.h>

namespace test {
namespace {

TEST(DynamicLibrary, LoadsFunctionByName) {
    auto* const cosine = PTL::os::load_function<double(double)>(math_library_name, "cos");
    ASSERT_NE(cosine, nullptr);
    EXPECT_EQ(cosine(0), 1);
}

TEST(DynamicLibrary, ReturnsNullForMissingSymbolOrLibrary) {
    EXPECT_EQ(PTL::os::load_symbol(math_library_name, "no_such_function"), nullptr);
    EXPECT_EQ(PTL::os::load_symbol("ptl-no-such-library", "cos"), nullptr);
}

}  // namespace
}  // namespace test
