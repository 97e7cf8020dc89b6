#include "PTL/detail/support/Math.hh"

#include <gtest/gtest.h>

#include <bit>
#include <cmath>
#include <cstdint>

namespace test {
namespace {

using PTL::detail::ceil_div;

TEST(Math, CeilDivRoundsUpWithoutOverflow) {
    EXPECT_EQ(ceil_div(0, 4), 0U);
    EXPECT_EQ(ceil_div(1, 4), 1U);
    EXPECT_EQ(ceil_div(8, 4), 2U);
    EXPECT_EQ(ceil_div(9, 4), 3U);
    EXPECT_EQ(ceil_div(UINT64_MAX, 2), std::uint64_t{1} << 63);
    EXPECT_EQ(ceil_div(UINT64_MAX, UINT64_MAX), 1U);
}

TEST(Math, BitWidthMatchesStandardLibrary) {
    for (std::uint64_t power = 1; power != 0; power <<= 1) {
        for (const std::uint64_t value : {power - 1, power, power | (power - 1)})
            EXPECT_EQ(PTL::detail::bit_width(value), std::bit_width(value)) << value;
    }
}

TEST(Math, ApproximateSqrtIsPowerOfTwoWithinFactorOfTwo) {
    EXPECT_EQ(PTL::detail::approximate_sqrt(0), 1U);
    for (std::uint64_t power = 1; power != 0; power <<= 1) {
        for (const std::uint64_t value : {power, power | (power - 1)}) {
            const std::uint64_t root = PTL::detail::approximate_sqrt(value);
            const double ratio = static_cast<double>(root) / std::sqrt(static_cast<double>(value));
            EXPECT_TRUE(std::has_single_bit(root) && ratio >= 0.5 && ratio <= 2) << value;
        }
    }
}

}  // namespace
}  // namespace test
