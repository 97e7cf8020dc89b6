#include "PTL/detail/support/IndexRange.hh"

#include "tests/harness/Expectations.hh"

#include <cstdint>
#include <stdexcept>
#include <vector>

namespace test {
namespace {

using PTL::detail::IndexRange;

TEST(IndexRange, MapsOffsetsToIndices) {
    const IndexRange range(-2, 3);
    EXPECT_EQ(range.count, 5U);
    EXPECT_EQ(range[0], -2);
    EXPECT_EQ(range[4], 2);
}

TEST(IndexRange, IsEmptyUnlessBeginPrecedesEnd) {
    EXPECT_EQ(IndexRange(3, 3).count, 0U);
    EXPECT_EQ(IndexRange(3, -3).count, 0U);
    EXPECT_EQ(IndexRange(3U, -3).count, 0U);
}

TEST(IndexRange, CoversFullSignedRangeWithoutOverflow) {
    const IndexRange range(INT64_MIN, INT64_MAX);
    EXPECT_EQ(range.count, UINT64_MAX);
    EXPECT_EQ(range[range.count - 1], INT64_MAX - 1);
}

TEST(IndexRange, ThrowsForNegativeBeginWithUnsignedEnd) {
    EXPECT_THAT([] { IndexRange(-4, 3U); },
                throws_with_message<std::invalid_argument>("between -4 and an unsigned index"));
}

TEST(IteratorRange, HasZeroLengthIfReversed) {
    const std::vector<int> values = make_iota_vector(5);
    EXPECT_EQ(PTL::detail::get_range_length(values.begin(), values.end()), 5U);
    EXPECT_EQ(PTL::detail::get_range_length(values.end(), values.begin()), 0U);
}

}  // namespace
}  // namespace test
