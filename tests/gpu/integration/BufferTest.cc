// Allocation and deferred reclamation of `Buffer` and `PinnedBuffer`.

#include "tests/gpu/support/GpuTest.hh"

namespace test {
namespace {

using Buffer = GpuTest;

/// Returns a size of which one allocation fits on the device, and two do not.
std::size_t get_two_thirds_of_device_bytes() {
    return gpu::device_info(0).total_memory / 3 * 2;
}

TEST_F(Buffer, IsMovableAndMayBeEmpty) {
    gpu::Buffer<int> source(5);
    const int* const data = source.data();
    const gpu::Buffer<int> moved = std::move(source);
    EXPECT_EQ(moved.data(), data);
    EXPECT_EQ(moved.size(), 5U);

    const gpu::Buffer<int> empty(0);
    EXPECT_TRUE(empty.empty());
    EXPECT_EQ(sum_buffer(empty).get(), 0);
}

/// Destroys a buffer of ones whose sum waits for `dependency`, and then allocates and overwrites
/// buffers of the same size. Returns the sum, which is wrong if they reused the memory.
PTL::Future<std::int64_t> sum_destroyed_buffer(const PTL::Future<void>& dependency) {
    PTL::Future<std::int64_t> total;
    {
        gpu::Buffer<int> buffer(10'000);
        submit_fill(buffer, 1).get();
        total = sum_buffer(buffer, dependency);
    }
    for (int i = 0; i < 10; ++i) {
        gpu::Buffer<int> later_buffer(10'000);
        submit_fill(later_buffer, 9).get();
    }
    return total;
}

TEST_F(Buffer, IsNotReusedWhileEarlierItemIsRunning) {
    StreamBlocker blocker;
    auto total = sum_destroyed_buffer(blocker.submit_blocking_item());
    blocker.unblock_streams();
    EXPECT_EQ(total.get(), 10'000);
}

TEST_F(Buffer, IsNotReusedWhileEarlierItemIsUnlaunched) {
    PTL::Promise<void> trigger;
    auto total = sum_destroyed_buffer(trigger.get_future());
    trigger.set_value();
    EXPECT_EQ(total.get(), 10'000);
}

TEST_F(Buffer, AllocationWaitsForDeferredFree) {
    TestPool pool(1);
    const std::vector<int> values(1000, 1);
    const std::size_t quarter_device_count = gpu::device_info(0).total_memory / sizeof(int) / 4;
    const std::int64_t total = run_on_pool(pool, [&] {
        PTL::TaskGroup<std::int64_t> group(std::plus<>{});
        for (int i = 0; i < 12; ++i) {
            gpu::Buffer<int> buffer(quarter_device_count);
            auto sum = gpu::sum(buffer.data(), 1000, gpu::copy(buffer.data(), values.data(), 1000));
            group.exec([sum = std::move(sum)]() mutable { return std::move(sum); });
        }
        return group.join();
    });
    EXPECT_EQ(total, 12'000);
}

TEST_F(Buffer, OutOfMemoryThrowsAndLeavesDeviceUsable) {
    const std::size_t total_bytes = gpu::device_info(0).total_memory;
    const auto throws_out_of_memory = throws_with_message<gpu::Error>("on device 0: out of memory");
    gpu::Buffer<int> small_buffer(100);
    EXPECT_THAT([&] { gpu::Buffer<char>{1000 * total_bytes}; }, throws_out_of_memory);

    std::vector<gpu::Buffer<char>> large_buffers;
    EXPECT_THAT(
        [&] {
            while (large_buffers.size() < 9) large_buffers.emplace_back(total_bytes / 8);
        },
        throws_out_of_memory);
    EXPECT_EQ(sum_buffer(small_buffer, submit_fill(small_buffer, 2)).get(), 200);
    large_buffers.clear();
    EXPECT_EQ(gpu::Buffer<char>(total_bytes / 2).size(), total_bytes / 2);
}

TEST_F(Buffer, AllocationDoesNotWaitForItemBlockedOnPromise) {
    const std::size_t size_bytes = get_two_thirds_of_device_bytes();
    PTL::Promise<void> trigger;
    auto item = gpu::submit("deferred", launch_nothing, trigger.get_future());
    // This buffer is destroyed immediately, but its memory is retained until `item` is complete.
    EXPECT_EQ(gpu::Buffer<char>(size_bytes).size(), size_bytes);
    EXPECT_THAT([&] { gpu::Buffer<char>{size_bytes}; },
                throws_with_message<gpu::Error>("out of memory"));
    trigger.set_value();
    item.get();
    EXPECT_EQ(gpu::Buffer<char>(size_bytes).size(), size_bytes);
}

TEST_F(Buffer, AllocationWaitsForItemOncePromiseIsSet) {
    const std::size_t size_bytes = get_two_thirds_of_device_bytes();
    StreamBlocker blocker;
    PTL::Promise<void> trigger;
    auto item = gpu::submit(
        "deferred", [&](gpu::Context& context) { blocker.block_stream(context.stream()); },
        trigger.get_future());
    EXPECT_EQ(gpu::Buffer<char>(size_bytes).size(), size_bytes);
    trigger.set_value();
    std::jthread unblocking_thread([&] {
        sleep_for_observation_window();  // An allocation that did not wait would throw meanwhile.
        blocker.unblock_streams();
    });
    EXPECT_EQ(gpu::Buffer<char>(size_bytes).size(), size_bytes);
    item.get();
}

TEST_F(Buffer, AllocationDoesNotWaitForCallableBlockedOnCaller) {
    const std::size_t size_bytes = get_two_thirds_of_device_bytes();
    const auto allocate_twice = [size_bytes](int /*index*/) {
        EXPECT_EQ(gpu::Buffer<char>(size_bytes).size(), size_bytes);
        EXPECT_THAT([&] { gpu::Buffer<char>{size_bytes}; },
                    throws_with_message<gpu::Error>("out of memory"));
    };
    gpu::submit("join thread", [&](gpu::Context& /*context*/) {
        run_on_threads(1, allocate_twice);
    }).get();
}

TEST_F(Buffer, MemoryUsageDoesNotGrowWithWorkerCount) {
    const auto measure_allocated_bytes = [](std::size_t worker_count) {
        TestPool pool(worker_count);
        PTL::TaskGroup<std::int64_t> group(std::plus<>{}, &pool);
        for (int i = 0; i < 500; ++i) {
            group.exec([] {
                gpu::Buffer<int> buffer(100);
                return sum_buffer(buffer, submit_fill(buffer, 1));
            });
        }
        EXPECT_EQ(group.join(), 50'000);
        gpu::release_unused_memory();
        return kernels::get_allocated_bytes();
    };
    const std::size_t baseline_bytes = measure_allocated_bytes(2);
    // CUDA's own allocations grow by a few pages with use.
    const std::size_t tolerance_bytes = kernels::is_real_device() ? 16 << 20 : 0;
    EXPECT_LE(measure_allocated_bytes(20), baseline_bytes + tolerance_bytes);
}

TEST_F(Buffer, ReleaseUnusedMemoryFreesCachedMemory) {
    const std::size_t size_bytes = gpu::device_info(0).total_memory / 4;
    std::optional<gpu::Buffer<char>> buffer(size_bytes);
    const std::size_t peak_bytes = kernels::get_allocated_bytes();
    buffer.reset();
    gpu::release_unused_memory();
    EXPECT_LE(kernels::get_allocated_bytes(), peak_bytes - (size_bytes / 2));
}

TEST_F(Buffer, ScratchAllocationReclaimsSmallBuffers) {
    if (kernels::is_real_device()) GTEST_SKIP() << "filling a real device takes too many buffers";
    std::vector<gpu::Buffer<char>> small_buffers(50);
    for (auto& buffer : small_buffers) buffer = gpu::Buffer<char>(1 << 20);
    wait_until_other_threads_sleep();  // The poller would reclaim the buffers before it sleeps.
    small_buffers.clear();
    const auto allocate_scratch = [](gpu::Context& context) {
        return context.scratch<char>(32 << 20);
    };
    EXPECT_TRUE(gpu::submit("allocate scratch", allocate_scratch).get());
}

using PinnedBuffer = GpuTest;

TEST_F(PinnedBuffer, IsAccessibleFromHostAndKernels) {
    gpu::PinnedBuffer<int> values(1000);
    std::ranges::fill(values, 2);
    kernels::add_to_each(values.data(), values.size(), 3).get();
    EXPECT_EQ(values[999], 5);
    EXPECT_EQ(gpu::sum(values.data(), values.size()).get(), 5000);

    const gpu::PinnedBuffer<int> moved = std::move(values);
    EXPECT_EQ(moved.size(), 1000U);
    EXPECT_TRUE(gpu::PinnedBuffer<int>(0).empty());
    EXPECT_THAT([] { gpu::PinnedBuffer<int>{SIZE_MAX / 2}; },
                throws_with_message<gpu::Error>("negative?"));
}

TEST_F(PinnedBuffer, IsNotReusedUntilEarlierItemsComplete) {
    PTL::Promise<void> trigger;
    PTL::Future<std::int64_t> total;
    const int* address = nullptr;
    {
        gpu::PinnedBuffer<int> buffer(5000);
        std::ranges::fill(buffer, 1);
        address = buffer.data();
        total = gpu::sum(address, buffer.size(), trigger.get_future());
    }
    const gpu::PinnedBuffer<int> later_buffer(5000);
    EXPECT_NE(later_buffer.data(), address);
    trigger.set_value();
    EXPECT_EQ(total.get(), 5000);
    EXPECT_EQ(gpu::PinnedBuffer<int>(4990).data(), address);
}

}  // namespace
}  // namespace test
