#include "algorithms/LoopPartitioner.hh"

#include "tests/harness/Harness.hh"

#include <bit>
#include <cstdint>

namespace {

using PTL::detail::FloatNanoseconds;
using PTL::detail::LoopPartitioner;
using Mode = LoopPartitioner::Mode;

constexpr std::size_t test_participant_count = 4;

LoopPartitioner make_partitioner(std::uint64_t item_count, FloatNanoseconds item_cost,
                                 bool is_balanced = false) {
    return {
        item_count, test_participant_count, {.item_cost = item_cost, .is_balanced = is_balanced}};
}

std::uint64_t get_chunk_length(const LoopPartitioner& partitioner) {
    return partitioner.get_first_item(1);
}

TEST(LoopPartitioner, UsesSingleItemChunksWithoutEstimate) {
    const LoopPartitioner partitioner = make_partitioner(1000, FloatNanoseconds::zero());
    EXPECT_EQ(partitioner.get_mode(), Mode::all_steal);
    EXPECT_EQ(partitioner.get_chunk_count(), 1000U);
}

TEST(LoopPartitioner, SelectsCallerFirstBelowParallelOverhead) {
    const FloatNanoseconds overhead =
        LoopPartitioner::estimate_parallel_overhead(test_participant_count);
    EXPECT_EQ(make_partitioner(100, overhead / 110).get_mode(), Mode::caller_first);
    EXPECT_EQ(make_partitioner(100, overhead / 90).get_mode(), Mode::caller_steals);
}

TEST(LoopPartitioner, SelectsCallerStealsForShortSubranges) {
    const auto get_mode = [](FloatNanoseconds subrange_duration, bool is_balanced) {
        return make_partitioner(100 * test_participant_count, subrange_duration / 100, is_balanced)
            .get_mode();
    };
    constexpr FloatNanoseconds threshold = PTL::detail::short_subrange_duration;
    EXPECT_EQ(get_mode(0.9F * threshold, false), Mode::caller_steals);
    EXPECT_EQ(get_mode(1.1F * threshold, false), Mode::all_steal);
    constexpr auto balanced_threshold = PTL::detail::balanced_subrange_factor * threshold;
    EXPECT_EQ(get_mode(0.9F * balanced_threshold, true), Mode::caller_steals);
    EXPECT_EQ(get_mode(1.1F * balanced_threshold, true), Mode::all_steal);
}

TEST(LoopPartitioner, SizesChunksByTargetDuration) {
    using PTL::detail::target_chunk_duration;
    for (const float cost_ns : {0.1F, 1.0F, 3.0F, 100.0F}) {
        const FloatNanoseconds item_cost(cost_ns);
        const std::uint64_t length = get_chunk_length(make_partitioner(100'000'000, item_cost));
        EXPECT_TRUE(std::has_single_bit(length));
        EXPECT_LE(static_cast<float>(length) * cost_ns, target_chunk_duration.count());
        EXPECT_GT(static_cast<float>(length) * cost_ns, target_chunk_duration.count() / 2);
    }
    EXPECT_EQ(get_chunk_length(make_partitioner(1000, 10 * target_chunk_duration)), 1U);
}

TEST(LoopPartitioner, LimitsChunkToHalfOfSubrange) {
    const FloatNanoseconds item_cost(0.01F);
    EXPECT_EQ(get_chunk_length(make_partitioner(64 * test_participant_count, item_cost)), 32U);
    EXPECT_EQ(get_chunk_length(make_partitioner(test_participant_count, item_cost)), 1U);
}

TEST(LoopPartitioner, CoversAnyItemCountWithAtMost2To31Chunks) {
    constexpr std::uint64_t max_chunk_count = std::uint64_t{1} << 31;
    for (const std::uint64_t item_count : {std::uint64_t{1}, std::uint64_t{1001}, max_chunk_count,
                                           max_chunk_count + 1, std::uint64_t{UINT64_MAX}}) {
        for (const float cost_ns : {0.0F, 1.0F}) {
            const LoopPartitioner partitioner =
                make_partitioner(item_count, FloatNanoseconds(cost_ns));
            const std::uint32_t chunk_count = partitioner.get_chunk_count();
            EXPECT_LE(chunk_count, max_chunk_count);
            EXPECT_EQ(partitioner.get_first_item(0), 0U);
            EXPECT_LT(partitioner.get_first_item(chunk_count - 1), item_count);
            EXPECT_EQ(partitioner.get_first_item(chunk_count), item_count);
        }
    }
}

TEST(LoopPartitioner, ShrinksClaimsTowardsEndOfRange) {
    constexpr std::uint32_t subrange_length = 100 * PTL::detail::subrange_claim_divisor;
    const LoopPartitioner partitioner =
        make_partitioner(subrange_length * test_participant_count, FloatNanoseconds::zero());
    EXPECT_EQ(partitioner.compute_claim_size(subrange_length), 100U);
    EXPECT_EQ(partitioner.compute_claim_size(10 * PTL::detail::remainder_claim_divisor), 10U);
    EXPECT_EQ(partitioner.compute_claim_size(1), 1U);
}

TEST(LoopPartitioner, CapsParallelOverhead) {
    const auto estimate_ns = [](std::size_t count) {
        return LoopPartitioner::estimate_parallel_overhead(count).count();
    };
    EXPECT_LT(estimate_ns(2), estimate_ns(3));
    EXPECT_EQ(estimate_ns(1000), estimate_ns(PTL::detail::max_overhead_participant_count));
}

}  // namespace
