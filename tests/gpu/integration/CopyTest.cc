// Copies between device memory and pageable host memory, which are staged through pinned buffers.

#include "tests/gpu/support/GpuTest.hh"

namespace test {
namespace {

using Copy = GpuTest;

std::vector<std::uint8_t> generate_bytes(std::size_t size_bytes, std::size_t seed) {
    std::vector<std::uint8_t> bytes(size_bytes);
    for (std::size_t i = 0; i < size_bytes; ++i)
        bytes[i] = static_cast<std::uint8_t>((i + seed) % 251);
    return bytes;
}

/// Uploads and downloads `size_bytes` bytes at unaligned addresses. Returns true if the data is
/// unchanged and the canary bytes on both sides of the destination are intact.
bool check_round_trip(std::size_t size_bytes, std::size_t seed) {
    constexpr std::uint8_t canary = 255;
    std::vector<std::uint8_t> input = generate_bytes(size_bytes + 2, seed);
    std::vector<std::uint8_t> output(input.size(), canary);
    gpu::Buffer<std::uint8_t> buffer(size_bytes + 3);
    const auto uploaded = gpu::copy(buffer.data() + 3, input.data() + 1, size_bytes);
    gpu::copy(output.data() + 1, buffer.data() + 3, size_bytes, uploaded).get();
    input.front() = input.back() = canary;
    return output == input;
}

TEST_F(Copy, RoundTripPreservesDataOfAnySize) {
    constexpr std::size_t chunk_bytes = 512 << 10;  // The unit in which a large copy is staged.
    const std::size_t large_bytes = kernels::is_real_device() ? 300'000'007 : 9'000'007;
    for (const std::size_t size_bytes : {std::size_t{1}, chunk_bytes / 4, chunk_bytes,
                                         chunk_bytes + 1, 13 * chunk_bytes, large_bytes})
        EXPECT_TRUE(check_round_trip(size_bytes, size_bytes)) << size_bytes << " bytes";
}

TEST_F(Copy, StagingMemoryIsBoundedWithManyWorkers) {
    ASSERT_TRUE(check_round_trip(1, 0));
    const std::size_t baseline_bytes = kernels::get_allocated_bytes();
    TestPool pool(20);
    PTL::TaskGroup<int> group(std::plus<>{}, &pool);
    for (std::size_t i = 0; i < 40; ++i) group.exec(check_round_trip, 1'200'000, i);
    EXPECT_EQ(group.join(), 40);
    gpu::release_unused_memory();
    EXPECT_LE(kernels::get_allocated_bytes(), baseline_bytes + (std::size_t{72} << 20));
}

TEST_F(Copy, OverlapsWithRunningKernel) {
    StreamBlocker blocker;
    auto blocking_item = blocker.submit_blocking_item();
    EXPECT_TRUE(check_round_trip(3'000'000, 0));
    EXPECT_FALSE(blocking_item.ready());
    blocker.unblock_streams();
    blocking_item.get();
}

TEST_F(Copy, OccupiesNoWorkerWhileDependencyIsRunning) {
    TestPool pool(1);
    gpu::Buffer<int> buffer(1000);
    std::vector<int> values(buffer.size());
    StreamBlocker blocker;
    Latch task_started;
    auto downloaded = PTL::async(pool, [&] {
        task_started.arrive();
        return gpu::copy(values.data(), buffer.data(), values.size(),
                         submit_fill(buffer, 8, blocker.submit_blocking_item()));
    });
    task_started.wait();
    wait_until_workers_park(pool);
    EXPECT_EQ(run_on_pool(pool, [] { return 1; }), 1);
    blocker.unblock_streams();
    downloaded.get();
    EXPECT_THAT(values, testing::Each(8));
}

TEST_F(Copy, SmallDownloadIsVisibleToDependentItem) {
    constexpr std::size_t download_count = 40;  // More than the number of bounce buffers.
    gpu::Buffer<int> buffer(1000);
    submit_fill(buffer, 8).get();
    std::vector<std::vector<int>> outputs(download_count, std::vector<int>(buffer.size()));
    std::vector<PTL::Future<int>> last_elements;
    // Allocate the bounce buffers now, because pinning memory could wait for the blocked stream.
    ASSERT_EQ(gpu::download(buffer).get().back(), 8);
    StreamBlocker blocker;
    blocker.block_stream(nullptr);
    for (std::vector<int>& output : outputs) {
        const auto read_last = [&output](gpu::Context& /*context*/) { return output.back(); };
        last_elements.push_back(
            gpu::submit("read", read_last, gpu::copy(output.data(), buffer.data(), output.size())));
    }
    blocker.unblock_streams();
    EXPECT_THAT(PTL::when_all(std::move(last_elements)).get(), testing::Each(8));
}

TEST_F(Copy, UploadAndDownloadTransferWholeArrays) {
    for (const std::size_t count : {0U, 7U, 300'000U}) {
        const std::vector<int> input(count, 5);
        gpu::Buffer<int> buffer = gpu::upload(input).get();
        EXPECT_EQ(gpu::download(buffer).get(), input);
        if (count == 0) continue;
        auto output = gpu::download(buffer, submit_fill(buffer, 8));
        buffer = {};
        EXPECT_EQ(output.get(), std::vector<int>(count, 8));
    }
}

}  // namespace
}  // namespace test
