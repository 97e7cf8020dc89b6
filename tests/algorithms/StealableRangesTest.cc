#include "algorithms/StealableRanges.hh"

#include "tests/harness/Harness.hh"

#include <algorithm>
#include <cstdint>
#include <memory_resource>
#include <utility>

namespace {

using namespace test;
using PTL::detail::StealableRanges;
using Bounds = std::pair<std::uint32_t, std::uint32_t>;

/// Returns ranges in which the calling thread has claimed all participant indices.
StealableRanges make_claimed_ranges(std::size_t participant_count, std::size_t subrange_count,
                                    std::uint32_t chunk_count) {
    StealableRanges ranges(participant_count, subrange_count, chunk_count,
                           *std::pmr::new_delete_resource());
    for (std::size_t i = 1; i < participant_count; ++i) ranges.claim_participant_index(i);
    return ranges;
}

Bounds claim_up_to(StealableRanges& ranges, std::size_t participant_index,
                   std::uint32_t max_count = UINT32_MAX) {
    const auto chunks =
        ranges.claim_chunks(participant_index, [max_count](std::uint32_t) { return max_count; });
    return {chunks.begin, chunks.end};
}

TEST(StealableRanges, DividesChunksEvenly) {
    auto ranges = make_claimed_ranges(3, 3, 10);
    EXPECT_EQ(claim_up_to(ranges, 0), Bounds(0, 3));
    EXPECT_EQ(claim_up_to(ranges, 1), Bounds(3, 6));
    EXPECT_TRUE(ranges.has_unclaimed_chunks());
    EXPECT_EQ(claim_up_to(ranges, 2), Bounds(6, 10));
    EXPECT_FALSE(ranges.has_unclaimed_chunks());
}

TEST(StealableRanges, DividesMaximumChunkCountWithoutOverflow) {
    constexpr std::uint32_t quarter = 1U << 29;
    auto ranges = make_claimed_ranges(4, 4, 4 * quarter);
    EXPECT_EQ(claim_up_to(ranges, 3), Bounds(3 * quarter, 4 * quarter));
}

TEST(StealableRanges, GivesAllChunksToCallerWithOneSubrange) {
    auto ranges = make_claimed_ranges(3, 1, 10);
    EXPECT_EQ(claim_up_to(ranges, 1), Bounds());
    EXPECT_EQ(claim_up_to(ranges, 2), Bounds());
    EXPECT_EQ(claim_up_to(ranges, 0), Bounds(0, 10));
}

TEST(StealableRanges, ClaimsFromFrontUntilEmpty) {
    auto ranges = make_claimed_ranges(1, 1, 5);
    std::vector<std::uint32_t> remaining_counts;
    const auto claim_two = [&](std::uint32_t remaining_count) {
        remaining_counts.push_back(remaining_count);
        return 2U;
    };
    EXPECT_EQ(ranges.claim_chunks(0, claim_two).end, 2U);
    EXPECT_EQ(ranges.claim_chunks(0, claim_two).end, 4U);
    EXPECT_EQ(ranges.claim_chunks(0, claim_two).end, 5U);
    EXPECT_EQ(ranges.claim_chunks(0, claim_two).size(), 0U);
    // A weak compare-and-swap may fail spuriously, which repeats a call.
    remaining_counts.erase(std::ranges::unique(remaining_counts).begin(), remaining_counts.end());
    EXPECT_THAT(remaining_counts, ElementsAre(5, 3, 1));
}

TEST(StealableRanges, ClaimsPreferredOrNextFreeParticipantIndex) {
    StealableRanges ranges(5, 5, 100, *std::pmr::new_delete_resource());
    EXPECT_EQ(ranges.claim_participant_index(4), 4U);
    EXPECT_EQ(ranges.claim_participant_index(4), 1U) << "index 0 belongs to the caller";
    EXPECT_EQ(ranges.claim_participant_index(8), 3U) << "the preference may be from a larger loop";
    EXPECT_EQ(ranges.claim_participant_index(1), 2U);
}

TEST(StealableRanges, StealsBackHalfRoundedUp) {
    auto ranges = make_claimed_ranges(2, 1, 7);
    ASSERT_TRUE(ranges.steal_half(1));
    EXPECT_EQ(claim_up_to(ranges, 1), Bounds(3, 7));
    EXPECT_EQ(claim_up_to(ranges, 0, 2), Bounds(0, 2));
    ASSERT_TRUE(ranges.steal_half(1));
    EXPECT_EQ(claim_up_to(ranges, 0), Bounds());
    EXPECT_EQ(claim_up_to(ranges, 1), Bounds(2, 3));
    EXPECT_FALSE(ranges.steal_half(0));
    EXPECT_FALSE(ranges.steal_half(1));
}

TEST(StealableRanges, ThiefCanTakeWholeRangeThatCallerHasJustStolen) {
    auto ranges = make_claimed_ranges(2, 2, 2);
    EXPECT_EQ(claim_up_to(ranges, 0), Bounds(0, 1));
    ASSERT_TRUE(ranges.steal_half(0));
    ASSERT_TRUE(ranges.steal_half(1));
    EXPECT_EQ(claim_up_to(ranges, 0), Bounds());
    EXPECT_EQ(claim_up_to(ranges, 1), Bounds(1, 2));
}

TEST(StealableRanges, DeliversEachChunkOnceUnderConcurrentStealing) {
    constexpr std::size_t participant_count = 6;
    constexpr int thread_count = 4;  // Two participants never arrive.
    constexpr std::uint32_t chunk_count = 5000;
    for (int round = 0; round < 20; ++round) {
        StealableRanges ranges(participant_count, round % 2 == 0 ? participant_count : 1,
                               chunk_count, *std::pmr::new_delete_resource());
        std::vector<int> claim_counts(chunk_count);
        const auto drain_own_range = [&](std::size_t index) {
            for (bool has_claimed = false;; has_claimed = true) {
                const auto [begin, end] = claim_up_to(ranges, index, 3);
                if (begin == end) return has_claimed;
                for (std::uint32_t chunk = begin; chunk != end; ++chunk) ++claim_counts[chunk];
            }
        };
        run_on_threads(thread_count, [&](int thread_index) {
            const std::size_t index = thread_index == 0 ? 0 : ranges.claim_participant_index(1);
            drain_own_range(index);
            while (ranges.steal_half(index) && drain_own_range(index)) continue;
        });
        ASSERT_EQ(claim_counts, std::vector<int>(chunk_count, 1));
    }
}

}  // namespace
