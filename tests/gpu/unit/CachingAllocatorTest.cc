#include "gpu/Tuning.hh"
#include "tests/gpu/unit/FakeAllocator.hh"
#include "tests/harness/Harness.hh"

#include <cstddef>
#include <utility>

namespace test {
namespace {

TEST(CachingAllocator, RoundsSmallRequestsUpToSizeClass) {
    FakeAllocator allocator;
    for (const auto& [size_bytes, expected_bytes] : {std::pair<std::size_t, std::size_t>{1, 256},
                                                     {256, 256},
                                                     {257, 512},
                                                     {4095, 4096},
                                                     {4097, 4608},
                                                     {8192, 8192},
                                                     {8193, 9216},
                                                     {1'000'000, 1'048'576}}) {
        EXPECT_EQ(allocator.get_block_bytes(allocator.try_allocate(size_bytes)), expected_bytes)
            << "size_bytes = " << size_bytes;
    }
}

TEST(CachingAllocator, ReusesBlockWithinItsSizeClassOnly) {
    FakeAllocator allocator;
    void* const memory = allocator.try_allocate(300);
    EXPECT_EQ(allocator.try_allocate_cached(300), nullptr);
    allocator.release(memory, 300);
    EXPECT_EQ(allocator.try_allocate_cached(256), nullptr);
    EXPECT_EQ(allocator.try_allocate_cached(513), nullptr);
    EXPECT_EQ(allocator.try_allocate(512), memory);
    EXPECT_EQ(allocator.try_allocate_cached(512), nullptr);
}

TEST(CachingAllocator, ReusesLargeBlockForExactSizeOnly) {
    FakeAllocator allocator(/*max_small_bytes=*/1024, /*large_cache_limit_bytes=*/10'000);
    EXPECT_TRUE(allocator.is_small(1024));
    EXPECT_FALSE(allocator.is_small(1025));
    void* const memory = allocator.try_allocate(5001);
    EXPECT_EQ(allocator.get_block_bytes(memory), 5001U);
    allocator.release(memory, 5001);
    EXPECT_EQ(allocator.try_allocate_cached(5000), nullptr);
    EXPECT_EQ(allocator.try_allocate_cached(5001), memory);
}

TEST(CachingAllocator, AppliesCacheLimitToLargeBlocksOnly) {
    FakeAllocator allocator(/*max_small_bytes=*/1024, /*large_cache_limit_bytes=*/5000);
    void* const first_large = allocator.try_allocate(5000);
    void* const second_large = allocator.try_allocate(5000);
    void* const small_block = allocator.try_allocate(1024);
    allocator.release(first_large, 5000);
    allocator.release(second_large, 5000);
    allocator.release(small_block, 1024);
    EXPECT_EQ(allocator.allocated_bytes, 5000U + 1024U);
    EXPECT_EQ(allocator.try_allocate_cached(5000), first_large);
    EXPECT_EQ(allocator.try_allocate_cached(1024), small_block);
}

TEST(CachingAllocator, FlushesCacheAndRetriesWhenOutOfMemory) {
    FakeAllocator allocator;
    allocator.capacity_bytes = 1024;
    allocator.release(allocator.try_allocate(512), 512);
    EXPECT_NE(allocator.try_allocate(1024), nullptr);
    EXPECT_EQ(allocator.allocated_bytes, 1024U);
    EXPECT_EQ(allocator.try_allocate(256), nullptr);
}

TEST(CachingAllocator, FlushesCacheOnMissOnlyAboveThreshold) {
    constexpr std::size_t threshold_bytes = PTL::detail::gpu_tuning::cache_flush_threshold_bytes;
    FakeAllocator allocator;
    allocator.release(allocator.try_allocate(threshold_bytes), threshold_bytes);
    allocator.release(allocator.try_allocate(256), 256);
    EXPECT_EQ(allocator.allocated_bytes, threshold_bytes + 256);
    allocator.try_allocate(512);
    EXPECT_EQ(allocator.allocated_bytes, 512U);
}

TEST(CachingAllocator, TrimFreesCachedBlocksOnly) {
    FakeAllocator allocator;
    allocator.try_allocate(256);
    allocator.release(allocator.try_allocate(512), 512);
    allocator.trim();
    EXPECT_EQ(allocator.allocated_bytes, 256U);
    EXPECT_EQ(allocator.try_allocate_cached(512), nullptr);
}

}  // namespace
}  // namespace test
