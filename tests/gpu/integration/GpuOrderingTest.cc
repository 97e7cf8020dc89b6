// Dependencies between work items, and whether the device, a worker or no thread waits for them.

#include "tests/gpu/support/GpuTest.hh"

#include <numeric>

namespace test {
namespace {

using GpuOrdering = GpuTest;

TEST_F(GpuOrdering, TaskThatReturnsGpuFutureReleasesItsWorker) {
    TestPool pool(1);
    gpu::Buffer<int> buffer(100'000);
    StreamBlocker blocker;
    PTL::TaskGroup<std::int64_t> group(std::plus<>{}, &pool);
    group.exec(
        [&] { return sum_buffer(buffer, submit_fill(buffer, 2, blocker.submit_blocking_item())); });

    EXPECT_EQ(run_on_pool(pool, [] { return 5; }), 5);
    wait_until_workers_park(pool);
    EXPECT_EQ(group.pending(), 1);
    blocker.unblock_streams();
    EXPECT_EQ(group.join(), 200'000);
}

TEST_F(GpuOrdering, GpuDependenciesAreResolvedOnDevice) {
    gpu::Buffer<int> buffer(1000);
    StreamBlocker blocker;
    std::vector<PTL::Future<void>> chain;
    chain.push_back(submit_fill(buffer, 1, blocker.submit_blocking_item()));
    int launch_count = 0;
    for (int i = 0; i < 20; ++i) {
        const auto add_one = [&](gpu::Context& context) {
            kernels::launch_add(context.stream(), buffer.data(), buffer.size(), 1);
            ++launch_count;
        };
        chain.push_back(gpu::submit("add", add_one, chain.back()));
    }
    auto total = sum_buffer(buffer, chain);
    EXPECT_EQ(launch_count, 20);
    EXPECT_FALSE(total.wait_for(20ms));
    blocker.unblock_streams();
    EXPECT_EQ(total.get(), 21'000);
    for (auto& item : chain) item.get();
}

TEST_F(GpuOrdering, HostDependencyDefersLaunch) {
    PTL::Promise<int> promise;
    PTL::Future<int> input = promise.get_future();
    std::atomic<bool> is_launched{false};
    auto item = gpu::submit(
        "deferred", [&](gpu::Context& /*context*/) { return is_launched = true; }, input);
    EXPECT_FALSE(item.wait_for(20ms));
    EXPECT_FALSE(is_launched);
    promise.set_value(8);
    EXPECT_TRUE(item.get());
    EXPECT_EQ(input.get(), 8);
}

TEST_F(GpuOrdering, IndependentItemAvoidsBlockedStream) {
    gpu::Buffer<int> buffer(10);
    StreamBlocker blocker;
    auto blocking_item = blocker.submit_blocking_item();
    std::vector<int> values(10);
    gpu::copy(values.data(), buffer.data(), 10, submit_fill(buffer, 4)).get();
    EXPECT_EQ(sum_buffer(buffer).get(), 40);
    EXPECT_FALSE(blocking_item.ready());
    blocker.unblock_streams();
    blocking_item.get();
    EXPECT_THAT(values, testing::Each(4));
}

TEST_F(GpuOrdering, StalledStreamIsReusedAfterItsItemCompletes) {
    for (int i = 0; i < 40; ++i) {
        StreamBlocker blocker;
        auto blocking_item = blocker.submit_blocking_item();
        EXPECT_TRUE(gpu::submit("empty", launch_nothing).wait_for(default_timeout / 2));
        // Elapsed time is what makes the poller mark the blocked stream as stalled.
        std::this_thread::sleep_for(2ms);
        blocker.unblock_streams();
        blocking_item.get();
    }
}

TEST_F(GpuOrdering, ItemsWaitForEarlierWorkOnDefaultStream) {
    gpu::Buffer<int> buffer(10'000);
    for (int round = 1; round <= 50; ++round) {
        const std::vector<int> values(buffer.size(), round);
        kernels::copy_on_default_stream(buffer.data(), values.data(), values.size() * sizeof(int));
        ASSERT_EQ(sum_buffer(buffer).get(), round * 10'000);
    }

    gpu::PinnedBuffer<int> pinned_buffer(10);
    StreamBlocker blocker;
    blocker.block_stream(nullptr);
    kernels::launch_fill(nullptr, buffer.data(), buffer.size(), -1);
    kernels::launch_fill(nullptr, pinned_buffer.data(), 10, 7);
    auto device_total = sum_buffer(buffer);
    auto host_total = gpu::sum(pinned_buffer.data(), 10);
    sleep_for_observation_window();  // A sum that ignored the default stream would run meanwhile.
    blocker.unblock_streams();
    EXPECT_EQ(device_total.get(), -10'000);
    EXPECT_EQ(host_total.get(), 70);
}

TEST_F(GpuOrdering, SingleWaitingWorkerRunsStagedCopies) {
    TestPool pool(1);
    constexpr std::size_t count = 300'000;
    std::vector<int> input(count);
    std::vector<int> output(count);
    gpu::PinnedBuffer<int> pinned_buffer(count);
    const std::int64_t total = run_on_pool(pool, [&] {
        gpu::Buffer<int> first_buffer(count);
        gpu::Buffer<int> second_buffer(count);
        auto tail = PTL::async([&] { std::ranges::iota(input, 1); });
        tail = gpu::copy(first_buffer.data(), input.data(), count, tail);
        tail = gpu::copy(pinned_buffer.data(), first_buffer.data(), count, tail);
        tail = gpu::copy(second_buffer.data(), pinned_buffer.data(), count, tail);
        tail = gpu::copy(first_buffer.data(), second_buffer.data(), count, tail);
        tail = gpu::copy(output.data(), first_buffer.data(), count, tail);
        PTL::TaskGroup<std::int64_t> group(std::plus<>{});
        group.exec([&] {
            return sum_buffer(second_buffer, tail).then([](std::int64_t sum) { return -2 * sum; });
        });
        group.exec([&] { return gpu::sum(output.data(), count, tail); });
        return group.join();
    });
    EXPECT_EQ(output, input);
    EXPECT_EQ(total, -std::int64_t{count * (count + 1) / 2});
}

TEST_F(GpuOrdering, ContinuationMayWaitForDeviceWithZeroWorkers) {
    TestPool pool(0);
    gpu::Buffer<int> buffer(10);
    StreamBlocker blocker;
    auto total = blocker.submit_blocking_item().then(
        pool, [&] { return sum_buffer(buffer, submit_fill(buffer, 6)).get(); });
    blocker.unblock_streams();
    EXPECT_EQ(total.get(), 60);
}

TEST_F(GpuOrdering, CallableLivesUntilItsWorkCompletes) {
    StreamBlocker blocker;
    const auto token = std::make_shared<int>();
    auto item = gpu::submit("block", [&, token](gpu::Context& context) {
        blocker.block_stream(context.stream());
        return std::make_unique<int>(3);
    });
    EXPECT_EQ(token.use_count(), 2);
    blocker.unblock_streams();
    EXPECT_EQ(*item.get(), 3);
    EXPECT_EQ(token.use_count(), 1);
}

TEST_F(GpuOrdering, TaskClosureMayOwnLastReferenceToItsPool) {
    StreamBlocker blocker;
    auto pool = std::make_shared<TestPool>(1);
    Latch task_started;
    auto result = PTL::async(*pool, [&blocker, &task_started, pool] {
                      task_started.arrive();
                      return blocker.submit_blocking_item();
                  }).then([] { return 4; });
    // Once the task has returned, the thread that completes the item destroys the closure.
    task_started.wait();
    wait_until_workers_park(*pool);
    pool.reset();
    blocker.unblock_streams();
    EXPECT_EQ(result.get(), 4);
}

}  // namespace
}  // namespace test
