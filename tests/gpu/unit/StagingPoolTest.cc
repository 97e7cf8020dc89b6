#include "gpu/memory/StagingPool.hh"

#include "tests/gpu/unit/FakeBackend.hh"
#include "tests/harness/Harness.hh"

#include <atomic>
#include <cstddef>
#include <deque>
#include <set>
#include <thread>
#include <utility>
#include <vector>

namespace test {
namespace {

using PTL::detail::gpu_tuning::bounce_buffer_count;
using PTL::detail::gpu_tuning::staging_buffer_count;
using BounceBuffer = PTL::detail::StagingPool::BounceBuffer;
using StagingBuffer = PTL::detail::StagingPool::StagingBuffer;
using StagingBufferGuard = PTL::detail::StagingPool::StagingBufferGuard;

class StagingPool : public testing::Test {
protected:
    /// Acquires a staging buffer, and releases it with a pending event, as an upload does.
    StagingBuffer use_staging_buffer() {
        StagingBufferGuard guard(pool);
        const StagingBuffer buffer = guard.wait_for_buffer();
        EXPECT_TRUE(FakeBackend::is_event_complete(buffer.last_use_event));
        backend.record_event(buffer.last_use_event, nullptr);
        return buffer;
    }

    FakeBackend backend;
    PTL::detail::StagingPool pool{backend, /*device=*/0};
};

TEST_F(StagingPool, PrefersIdleStagingBufferToNewOne) {
    const StagingBuffer first = use_staging_buffer();
    const StagingBuffer second = use_staging_buffer();
    EXPECT_NE(second.memory, first.memory);
    FakeBackend::complete_event(second.last_use_event);
    EXPECT_EQ(use_staging_buffer().memory, second.memory);
    EXPECT_EQ(backend.pinned_allocations.size(), 2U);
}

TEST_F(StagingPool, WaitsForOldestStagingBufferWhenDeviceUsesAll) {
    const StagingBuffer oldest = use_staging_buffer();
    for (std::size_t i = 1; i < staging_buffer_count; ++i) use_staging_buffer();
    EXPECT_EQ(use_staging_buffer().memory, oldest.memory);
    EXPECT_EQ(backend.pinned_allocations.size(), staging_buffer_count);
}

TEST_F(StagingPool, BlocksWhileOtherThreadsHoldAllStagingBuffers) {
    std::deque<StagingBufferGuard> guards;
    for (std::size_t i = 0; i < staging_buffer_count; ++i) guards.emplace_back(pool);
    std::atomic<bool> has_acquired{false};
    const std::jthread waiter([&] {
        const StagingBufferGuard guard(pool);
        has_acquired = true;
    });
    wait_until_other_threads_sleep();
    EXPECT_FALSE(has_acquired);
    guards.pop_back();
    EXPECT_TRUE(wait_until([&] { return has_acquired.load(); }));
}

TEST_F(StagingPool, ProvidesDistinctBounceBuffersUntilExhausted) {
    std::vector<BounceBuffer> buffers;
    std::set<std::byte*> addresses;
    while (BounceBuffer buffer = pool.try_acquire_bounce_buffer()) {
        addresses.insert(buffer.get());
        buffers.push_back(std::move(buffer));
    }
    EXPECT_EQ(addresses.size(), bounce_buffer_count);
    EXPECT_EQ(backend.pinned_allocations.size(), 1U);

    const std::byte* const released_address = buffers.back().get();
    buffers.pop_back();
    EXPECT_EQ(pool.try_acquire_bounce_buffer().get(), released_address);
}

TEST_F(StagingPool, RecoversAfterPinnedAllocationFails) {
    backend.is_out_of_pinned_memory = true;
    EXPECT_EQ(pool.try_acquire_bounce_buffer(), nullptr);
    for (std::size_t i = 0; i <= staging_buffer_count; ++i) {
        EXPECT_THAT([this] { use_staging_buffer(); },
                    throws_with_message<PTL::gpu::Error>("out of pinned host memory"));
    }
    backend.is_out_of_pinned_memory = false;
    EXPECT_NE(pool.try_acquire_bounce_buffer(), nullptr);
    EXPECT_NE(use_staging_buffer().memory, nullptr);
}

}  // namespace
}  // namespace test
