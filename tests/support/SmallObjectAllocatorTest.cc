#include "PTL/detail/support/SmallObjectAllocator.hh"

#include "os/ThreadLocal.hh"
#include "tests/harness/BuildConfig.hh"
#include "tests/harness/Expectations.hh"
#include "tests/harness/System.hh"
#include "tests/harness/Threads.hh"

#include <algorithm>
#include <array>
#include <atomic>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <vector>

namespace test {
namespace {

using PTL::detail::allocate_small_object;
using PTL::detail::deallocate_small_object;
using PTL::detail::request_cache_trim;
using PTL::detail::trim_central_cache;

constexpr std::size_t mebibyte = std::size_t{1} << 20;

bool is_aligned(const void* address, std::size_t alignment) {
    return reinterpret_cast<std::uintptr_t>(address) % alignment == 0;
}

TEST(SmallObjectAllocator, ReturnsAlignedDisjointMemoryOfEverySize) {
    // The second round reuses the blocks of the first.
    for (int round = 0; round < 2; ++round) {
        std::vector<std::span<std::uint8_t>> blocks;
        for (std::size_t size_bytes = 0; size_bytes <= 4200; ++size_bytes) {
            auto* const memory = static_cast<std::uint8_t*>(allocate_small_object(size_bytes));
            ASSERT_TRUE(is_aligned(memory, alignof(std::max_align_t)));
            std::ranges::fill(blocks.emplace_back(memory, size_bytes),
                              static_cast<std::uint8_t>(size_bytes));
        }
        for (const std::span<std::uint8_t> block : blocks) {
            const auto pattern = static_cast<std::uint8_t>(block.size());
            EXPECT_EQ(std::ranges::count(block, pattern), std::ssize(block));
            deallocate_small_object(block.data(), block.size());
        }
    }
}

TEST(SmallObjectAllocator, NeverReturnsOneBlockToTwoThreads) {
    // Each thread releases blocks that the others have allocated.
    std::array<std::atomic<std::size_t*>, 257> slots{};
    const auto replace = [&](std::size_t slot_index, std::size_t* block) {
        std::size_t* const previous = slots.at(slot_index).exchange(block);
        if (!previous) return;
        EXPECT_EQ(*previous, slot_index);
        deallocate_small_object(previous, sizeof *previous);
    };
    run_on_threads(4, [&](int /*thread_index*/) {
        for (int round = 0; round < 100; ++round) {
            for (std::size_t index = 0; index < slots.size(); ++index)
                replace(index, ::new (allocate_small_object(sizeof index)) std::size_t(index));
            for (std::size_t index = 0; index < slots.size(); ++index) replace(index, nullptr);
        }
    });
}

TEST(SmallObjectAllocator, WorksAfterThreadCacheIsDestroyed) {
    struct LateAllocation {
        ~LateAllocation() { deallocate_small_object(allocate_small_object(64), 64); }
    };
    run_on_threads(1, [](int /*thread_index*/) {
        // It is registered before the cache's cleanup, so it is destroyed after that.
        PTL::os::get_thread_local<LateAllocation>();
        deallocate_small_object(allocate_small_object(64), 64);
    });
}

TEST(SmallObjectAllocator, BaseClassRespectsExtendedAlignment) {
    struct alignas(256) OverAligned : PTL::detail::SmallObject {};
    std::array<std::unique_ptr<OverAligned>, 8> objects;
    for (auto& object : objects) {
        object = std::make_unique<OverAligned>();
        EXPECT_TRUE(is_aligned(object.get(), alignof(OverAligned)));
    }
}

/// Starts each test with an empty central cache, in builds whose allocator caches blocks.
class SmallObjectCache : public testing::Test {
protected:
    static constexpr std::size_t block_bytes = 256;

    void SetUp() override {
        if (is_sanitized_build || !PTL::os::can_destructors_read_thread_locals)
            GTEST_SKIP() << "this build caches no blocks, or replaces malloc";
        trim_completely();
    }

    static void trim_completely() {
        request_cache_trim();
        while (trim_central_cache()) continue;
    }

    /// Allocates and then releases `total_bytes` on a new thread, which exits afterwards.
    static void allocate_and_release(
        std::size_t total_bytes, const std::function<void()>& while_allocated = [] {}) {
        run_on_threads(1, [&](int /*thread_index*/) {
            std::vector<void*> blocks(total_bytes / block_bytes);
            for (void*& block : blocks) block = allocate_small_object(block_bytes);
            while_allocated();
            for (void* block : blocks) deallocate_small_object(block, block_bytes);
        });
    }
};

TEST_F(SmallObjectCache, ReusesLastReleasedBlockOfSameSizeClass) {
    void* const block = allocate_small_object(65);
    deallocate_small_object(block, 65);
    void* const smaller_block = allocate_small_object(64);
    void* const same_class_block = allocate_small_object(128);
    EXPECT_NE(smaller_block, block);
    EXPECT_EQ(same_class_block, block);
    deallocate_small_object(smaller_block, 64);
    deallocate_small_object(same_class_block, 128);
}

TEST_F(SmallObjectCache, PassesReleasedBlocksToOtherThreads) {
    const std::size_t initial_bytes = get_heap_usage_bytes();
    allocate_and_release(4 * mebibyte);
    const std::size_t cached_bytes = get_heap_usage_bytes();
    EXPECT_GT(cached_bytes, initial_bytes + (3 * mebibyte));
    allocate_and_release(4 * mebibyte,
                         [&] { EXPECT_LT(get_heap_usage_bytes(), cached_bytes + mebibyte); });
}

TEST_F(SmallObjectCache, RetainsAtMostCentralCacheLimit) {
    const std::size_t initial_bytes = get_heap_usage_bytes();
    allocate_and_release(24 * mebibyte);
    // The limit is 8 MiB, to which `malloc` adds its own headers.
    EXPECT_LT(get_heap_usage_bytes(), initial_bytes + (9 * mebibyte));
}

TEST_F(SmallObjectCache, TrimsOnlyAfterRequest) {
    const std::size_t initial_bytes = get_heap_usage_bytes();
    allocate_and_release(4 * mebibyte);
    EXPECT_FALSE(trim_central_cache());
    EXPECT_GT(get_heap_usage_bytes(), initial_bytes + (3 * mebibyte));
    trim_completely();
    EXPECT_LT(get_heap_usage_bytes(), initial_bytes + mebibyte);
}

TEST_F(SmallObjectCache, FreesThreadCacheAtThreadExit) {
    const std::size_t initial_bytes = get_heap_usage_bytes();
    // Two batches fit the thread cache. If each thread leaked them, the heap would grow by 3 MiB.
    for (int round = 0; round < 200; ++round) allocate_and_release(64 * block_bytes);
    EXPECT_LT(get_heap_usage_bytes(), initial_bytes + mebibyte);
}

}  // namespace
}  // namespace test
