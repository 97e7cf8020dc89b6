#include "gpu/memory/DeferredReclaimer.hh"

#include "tests/gpu/unit/FakeAllocator.hh"
#include "tests/gpu/unit/SubmissionFixture.hh"
#include "tests/harness/Harness.hh"

#include <cstddef>
#include <thread>

namespace test {
namespace {

using Clock = PTL::detail::DeferredReclaimer::Clock;

class DeferredReclaimer : public SubmissionFixture {
protected:
    static constexpr std::size_t block_bytes = 256;

    /// Returns a time that is later than all earlier clock readings, and earlier than all later
    /// ones.
    static Clock::time_point get_unique_time() {
        const auto wait_for_tick = [] {
            const Clock::time_point start_time = Clock::now();
            Clock::time_point now = start_time;
            while (now == start_time) now = Clock::now();
            return now;
        };
        const Clock::time_point unique_time = wait_for_tick();
        wait_for_tick();
        return unique_time;
    }

    void* retire_new_block() { return retire_block(allocator.try_allocate(block_bytes)); }

    void* retire_block(void* memory) {
        get_unique_time();
        reclaimer.retire_allocation(
            {.allocator = &allocator, .memory = memory, .size_bytes = block_bytes});
        get_unique_time();
        return memory;
    }

    bool reclaim_before(Clock::time_point time) {
        return reclaimer.reclaim_allocations([time] { return time; });
    }

    void* try_reuse_block() { return allocator.try_allocate_cached(block_bytes); }

    FakeAllocator allocator;
};

TEST_F(DeferredReclaimer, DoesNotQueryPendingWorkWhenEmpty) {
    EXPECT_FALSE(reclaimer.reclaim_allocations([] {
        ADD_FAILURE();
        return Clock::time_point::max();
    }));
}

TEST_F(DeferredReclaimer, ReleasesOnlyAllocationsRetiredBeforeOldestPendingWork) {
    const Clock::time_point time_before_both = get_unique_time();
    void* const older_block = retire_new_block();
    const Clock::time_point time_between = get_unique_time();
    void* const newer_block = retire_new_block();

    EXPECT_TRUE(reclaim_before(time_before_both));
    EXPECT_EQ(try_reuse_block(), nullptr);

    EXPECT_TRUE(reclaim_before(time_between));
    EXPECT_EQ(try_reuse_block(), older_block);
    EXPECT_EQ(try_reuse_block(), nullptr);

    EXPECT_FALSE(reclaim_before(Clock::time_point::max()));
    EXPECT_EQ(try_reuse_block(), newer_block);
}

TEST_F(DeferredReclaimer, KeepsAllocationRetiredWhilePendingTimeIsRead) {
    void* const older_block = retire_new_block();
    void* const newer_block = allocator.try_allocate(block_bytes);
    std::jthread retiring_thread;
    reclaimer.reclaim_allocations([&] {
        retiring_thread = std::jthread([&] { retire_block(newer_block); });
        sleep_for_observation_window();  // That thread must not add its block to this pass.
        return Clock::time_point::max();
    });
    retiring_thread.join();
    EXPECT_EQ(try_reuse_block(), older_block);
    EXPECT_EQ(try_reuse_block(), nullptr);
}

TEST_F(DeferredReclaimer, WaitsForOlderSubmissionsOfAllThreadsButNotForNewerOnes) {
    const ManualItem local_item = dispatch_item("local");
    ManualItem remote_item;
    std::jthread([&] { remote_item = dispatch_item("remote"); }).join();
    void* const block = retire_new_block();
    const ManualItem newer_item = dispatch_item("newer");

    run_item(local_item);
    EXPECT_TRUE(registry.reclaim_allocations());
    EXPECT_EQ(try_reuse_block(), nullptr);

    run_item(remote_item);
    EXPECT_FALSE(registry.reclaim_allocations());
    EXPECT_EQ(try_reuse_block(), block);
    run_item(newer_item);
}

}  // namespace
}  // namespace test
