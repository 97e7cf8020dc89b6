// Small items are fused into shared launches, which changes neither their results nor their order.

#include "tests/gpu/support/GpuTest.hh"

#include <numeric>
#include <random>

namespace test {
namespace {

using Fusion = GpuTest;

std::uint64_t get_launch_count() {
    return gpu::device_counters(0).launches;
}

TEST_F(Fusion, OnlyItemInFlightIsLaunchedByCaller) {
    gpu::Buffer<int> buffer(1000);
    submit_fill(buffer, 1).get();
    for (int i = 0; i < 100; ++i) {
        const std::uint64_t initial_launch_count = get_launch_count();
        auto total = sum_buffer(buffer);
        EXPECT_EQ(get_launch_count(), initial_launch_count + 1);
        EXPECT_EQ(total.get(), 1000);
    }
}

TEST_F(Fusion, ItemsFromManyTasksShareLaunches) {
    constexpr std::size_t task_count = 5000;
    gpu::Buffer<int> buffer(task_count * 10);
    submit_fill(buffer, 0).get();
    const gpu::DeviceCounters initial_counters = gpu::device_counters(0);

    PTL::Promise<void> trigger;
    const kernels::Futures triggered = make_future_vector(trigger.get_future());
    TestPool pool(4);
    PTL::TaskGroup<std::int64_t> group(std::plus<>{}, &pool);
    Latch all_submitted(task_count);
    for (std::size_t i = 0; i < task_count; ++i) {
        group.exec([&, i, slice = buffer.data() + (10 * i)] {
            auto added = kernels::add_to_each(slice, 10, static_cast<int>(i % 7), triggered);
            auto total = kernels::sum_squares(slice, 10, make_future_vector(std::move(added)));
            all_submitted.arrive();
            return total;
        });
    }
    all_submitted.wait();
    trigger.set_value();

    std::int64_t expected = 0;
    for (std::size_t i = 0; i < task_count; ++i)
        expected += static_cast<std::int64_t>(10 * (i % 7) * (i % 7));
    EXPECT_EQ(group.join(), expected);
    EXPECT_EQ(gpu::device_counters(0).items - initial_counters.items, 2 * task_count);
    EXPECT_LT(get_launch_count() - initial_counters.launches, task_count / 10);
}

TEST_F(Fusion, DeviceCountersDistinguishItemsFromLaunches) {
    const std::vector<int> ones(100, 1);
    gpu::Buffer<int> buffer(ones.size());
    const gpu::DeviceCounters initial_counters = gpu::device_counters(0);
    gpu::copy(buffer.data(), ones.data(), ones.size()).get();
    sum_buffer(buffer).get();
    PTL::Promise<void> trigger;
    const auto triggered = trigger.get_future();
    auto fused_sums = PTL::when_all(sum_buffer(buffer, triggered), sum_buffer(buffer, triggered));
    trigger.set_value();
    fused_sums.get();

    const gpu::DeviceCounters final_counters = gpu::device_counters(0);
    EXPECT_EQ(final_counters.items - initial_counters.items, 4);
    EXPECT_EQ(final_counters.launches - initial_counters.launches, 3);
    EXPECT_EQ(final_counters.fused_items - initial_counters.fused_items, 2);
    EXPECT_EQ(final_counters.bytes_copied - initial_counters.bytes_copied,
              sizeof(int) * ones.size());
}

TEST_F(Fusion, ItemsAreFusedWithoutWaitingForRunningKernel) {
    gpu::Buffer<int> buffer(100);
    submit_fill(buffer, 3).get();
    StreamBlocker blocker;
    auto blocking_item = blocker.submit_fused_blocking_item();
    // Elapsed time is what makes the poller mark the stream as stalled, so that launches avoid it.
    EXPECT_FALSE(blocking_item.wait_for(20ms));

    // The number of fused items depends on timing, so repeat until launches average over two items.
    const gpu::DeviceCounters initial_counters = gpu::device_counters(0);
    EXPECT_TRUE(wait_until([&] {
        std::vector<PTL::Future<std::int64_t>> totals(1000);
        for (auto& total : totals) total = sum_buffer(buffer);
        for (auto& total : totals) EXPECT_EQ(total.get(), 300);
        const gpu::DeviceCounters final_counters = gpu::device_counters(0);
        return 2 * (final_counters.launches - initial_counters.launches) <
               final_counters.items - initial_counters.items;
    }));
    EXPECT_FALSE(blocking_item.ready());
    blocker.unblock_streams();
    blocking_item.get();
}

TEST_F(Fusion, ItemDoesNotInheritDependenciesOfOtherItems) {
    gpu::Buffer<int> buffer(100);
    submit_fill(buffer, 1).get();
    StreamBlocker blocker;
    const auto blocking_item = blocker.submit_fused_blocking_item();
    auto dependent = sum_buffer(buffer, blocking_item);
    EXPECT_EQ(sum_buffer(buffer).get(), 100);
    EXPECT_FALSE(dependent.ready());
    blocker.unblock_streams();
    EXPECT_EQ(dependent.get(), 100);
}

TEST_F(Fusion, ChainIsLaunchedWithoutHostSynchronization) {
    gpu::Buffer<int> buffer(100);
    submit_fill(buffer, 0).get();
    StreamBlocker blocker;
    kernels::Futures tail = make_future_vector(blocker.submit_fused_blocking_item());
    int call_count = 0;
    for (int round = 1; round <= 30; ++round) {
        for (int i = 0; i < 3; ++i)
            tail = make_future_vector(kernels::add_to_each(buffer.data(), 100, 1, tail));
        const auto add_ten = [&](gpu::Context& context) {
            kernels::launch_add(context.stream(), buffer.data(), 100, 10);
            ++call_count;
        };
        tail = make_future_vector(gpu::submit("add", add_ten, tail));
        ASSERT_EQ(call_count, round);
    }
    auto total = sum_buffer(buffer, tail);
    EXPECT_FALSE(total.wait_for(20ms));
    blocker.unblock_streams();
    EXPECT_EQ(total.get(), 100 * 30 * 13);
}

TEST_F(Fusion, SumIsBitwiseIdenticalFusedAndUnfused) {
    std::mt19937 generator(3);
    std::normal_distribution<double> distribution;
    std::vector<double> values(700'000);
    for (double& value : values) value = distribution(generator);
    gpu::Buffer<double> buffer(values.size());
    gpu::copy(buffer.data(), values.data(), values.size()).get();

    PTL::Promise<void> trigger;
    const auto triggered = trigger.get_future();
    std::vector<double> unfused_sums;
    std::vector<PTL::Future<double>> fused_sums;
    for (std::size_t count = 1; count < values.size() - 100; count += 1 + (count / 4)) {
        const double* const data = buffer.data() + (count % 100);
        unfused_sums.push_back(gpu::sum(data, count).get());
        fused_sums.push_back(gpu::sum(data, count, triggered));
    }
    const std::uint64_t initial_launch_count = get_launch_count();
    trigger.set_value();
    EXPECT_EQ(PTL::when_all(std::move(fused_sums)).get(), unfused_sums);
    EXPECT_LT(get_launch_count() - initial_launch_count, unfused_sums.size() / 4);
}

TEST_F(Fusion, SingleWaitingWorkerRunsDependenciesOfFusedItem) {
    TestPool pool(1);
    const std::vector<int> values(100'000, 2);
    const std::int64_t total = run_on_pool(pool, [&] {
        gpu::Buffer<int> buffer(values.size());
        kernels::Futures tail =
            make_future_vector(gpu::copy(buffer.data(), values.data(), values.size()));
        for (int i = 0; i < 3; ++i)
            tail = make_future_vector(kernels::add_to_each(buffer.data(), 10, 1, tail));
        auto first_sum = gpu::sum(buffer.data(), 10, tail);
        return gpu::sum(buffer.data(), 20, tail).get() + first_sum.get();
    });
    EXPECT_EQ(total, 70 + 50);
}

TEST_F(Fusion, ItemsCompleteWhileSubmittingPoolIsBlocked) {
    gpu::Buffer<int> buffer(10);
    submit_fill(buffer, 1).get();
    TestPool pool(1);
    PTL::Promise<void> trigger;
    const auto triggered = trigger.get_future();
    auto totals = run_on_pool(pool, [&] {
        std::vector<PTL::Future<std::int64_t>> futures(2000);
        for (auto& future : futures) future = sum_buffer(buffer, triggered);
        return futures;
    });
    Latch all_completed;
    auto blocking_task = PTL::async(pool, [&] { all_completed.wait(); });
    trigger.set_value();
    for (auto& total : totals) EXPECT_EQ(total.get(), 10);
    all_completed.arrive();
    blocking_task.get();
}

/// Each thread submits a random dependency graph of increments on the slices of its own buffer, and
/// tracks the expected value of each slice on the host.
TEST_F(Fusion, RandomDependencyGraphsMatchSerialExecution) {
    constexpr std::size_t slice_count = 8;
    constexpr std::size_t slice_size = 50;
    run_on_threads(3, [](int thread_index) {
        std::mt19937 generator(static_cast<unsigned>(thread_index));
        gpu::Buffer<int> buffer(slice_count * slice_size);
        submit_fill(buffer, 0).get();
        std::vector<kernels::Futures> tails(slice_count);
        std::vector<int> expected_values(slice_count);
        for (int step = 0; step < 1500; ++step) {
            const std::size_t slice_index = generator() % slice_count;
            kernels::Futures& tail = tails[slice_index];
            int* const data = buffer.data() + (slice_index * slice_size);
            const auto add_one = [data](gpu::Context& context) {
                kernels::launch_add(context.stream(), data, slice_size, 1);
            };
            const auto check_sum = [expected = expected_values[slice_index] *
                                               std::int64_t{slice_size}](std::int64_t sum) {
                EXPECT_EQ(sum, expected);
            };
            const auto operation = generator() % 10;
            if (operation == 0) {
                tail = make_future_vector(gpu::sum(data, slice_size, tail).then(check_sum));
                continue;
            }
            tail = make_future_vector(
                operation < 3 ? gpu::submit("add", add_one, tail, tails[generator() % slice_count])
                              : kernels::add_to_each(data, slice_size, 1, tail));
            ++expected_values[slice_index];
        }
        std::int64_t total = 0;
        for (std::size_t i = 0; i < slice_count; ++i)
            total += gpu::sum(buffer.data() + (i * slice_size), slice_size, tails[i]).get();
        EXPECT_EQ(total, std::accumulate(expected_values.begin(), expected_values.end(), 0) *
                             std::int64_t{slice_size});
    });
}

TEST_F(Fusion, ItemsMayJoinBatchWhileItsPromiseIsBeingSet) {
    for (int round = 0; round < 200; ++round) {
        PTL::Promise<void> trigger;
        const kernels::Futures triggered = make_future_vector(trigger.get_future());
        kernels::Futures items = make_future_vector(kernels::add_to_each(nullptr, 0, 0, triggered));
        std::thread setter([&] { trigger.set_value(); });
        for (int i = 0; i < 100; ++i)
            items.push_back(kernels::add_to_each(nullptr, 0, 0, triggered));
        setter.join();
        ASSERT_NO_THROW(PTL::when_all(std::move(items)).get());
    }
}

TEST_F(Fusion, LongChainOnBlockedStreamDoesNotBlockOtherItems) {
    gpu::Buffer<int> chain_buffer(10);
    gpu::Buffer<int> other_buffer(10);
    submit_fill(chain_buffer, 0).get();
    StreamBlocker blocker;
    kernels::Futures tail = make_future_vector(blocker.submit_fused_blocking_item());
    for (int i = 0; i < 3000; ++i)
        tail = make_future_vector(kernels::add_to_each(chain_buffer.data(), 10, 1, tail));
    sleep_for_observation_window();  // A poller that overfilled the stream would block meanwhile.
    EXPECT_EQ(sum_buffer(other_buffer, submit_fill(other_buffer, 2)).get(), 20);
    EXPECT_FALSE(tail.front().ready());
    blocker.unblock_streams();
    EXPECT_EQ(sum_buffer(chain_buffer, tail).get(), 30'000);
}

}  // namespace
}  // namespace test
