// Every GPU future becomes ready, with its value or with an error that names the cause.

#include "tests/gpu/support/GpuTest.hh"

#include <cstdlib>

namespace test {
namespace {

using GpuError = GpuTest;

TEST_F(GpuError, LaunchErrorFailsItemAndDependents) {
    gpu::Buffer<int> buffer(10);
    auto failing_item = gpu::submit("invalid launch", launch_invalid_kernel);
    auto dependent = sum_buffer(buffer, submit_fill(buffer, 1, failing_item));

    const std::string cause = "\"invalid launch\" failed on device 0: invalid";
    EXPECT_THAT([&] { dependent.get(); },
                throws_with_message<gpu::Error>(
                    "\"sum\" failed on device 0: a dependency failed: PTL: " + cause));
    EXPECT_THAT([&] { failing_item.get(); }, throws_with_message<gpu::Error>(cause));
    EXPECT_EQ(sum_buffer(buffer, submit_fill(buffer, 2)).get(), 20);
}

TEST_F(GpuError, LaunchErrorIsNotClearedByNestedItem) {
    gpu::Buffer<int> buffer(10);
    auto outer = gpu::submit("outer", [&](gpu::Context& context) {
        kernels::launch_invalid_config(context.stream());
        EXPECT_EQ(sum_buffer(buffer, submit_fill(buffer, 1)).get(), 10);
    });
    EXPECT_THAT([&] { outer.get(); },
                throws_with_message<gpu::Error>("\"outer\" failed on device 0: invalid"));
}

TEST_F(GpuError, LaunchErrorIsNotClearedByNestedCapture) {
    TestPool pool(1);
    PTL::Graph graph(PTL::Graph::repeatable);
    graph.add(launch_nothing);
    const auto launch = [&](gpu::Context& context) {
        kernels::launch_invalid_config(context.stream());
        graph.run().get();
    };
    EXPECT_THAT([&] { run_on_pool(pool, [&] { return gpu::submit("outer", launch); }); },
                throws_with_message<gpu::Error>("\"outer\" failed on device 0: invalid"));
}

void fail_device_startup_repeatedly() {
    // The device's runtime cannot start, because it cannot create the trace file.
    const ScopedEnvironment environment{{"PTL_TRACE", "/no/such/directory/trace.json"}};
    const auto use_device = [] { gpu::Buffer<int>{1}; };
    EXPECT_ANY_THROW(use_device());
    const std::size_t first_attempt_bytes = kernels::get_allocated_bytes();
    for (int i = 0; i < 10; ++i) EXPECT_ANY_THROW(use_device());
    EXPECT_EQ(kernels::get_allocated_bytes(), first_attempt_bytes);
}

TEST_F(GpuError, RepeatedStartupFailureDoesNotLeak) {
    if (kernels::is_real_device()) GTEST_SKIP() << "load_kernels has already started the device";
    PTL_RUN_IN_NEW_PROCESS(fail_device_startup_repeatedly);
}

TEST_F(GpuError, EarlierApplicationErrorIsNotAttributedToItem) {
    gpu::Buffer<int> buffer(10);
    kernels::launch_invalid_config(nullptr);
    EXPECT_EQ(sum_buffer(buffer, submit_fill(buffer, 2)).get(), 20);
}

TEST_F(GpuError, ThrowingCallableFailsAfterItsKernelsComplete) {
    StreamBlocker blocker;
    auto item = gpu::submit("partial", [&](gpu::Context& context) {
        blocker.block_stream(context.stream());
        throw std::out_of_range("no such layer");
    });
    EXPECT_FALSE(item.wait_for(20ms));
    blocker.unblock_streams();
    try {
        item.get();
        ADD_FAILURE() << "get() did not throw";
    } catch (const gpu::Error& error) {
        EXPECT_STREQ(error.what(), "PTL: \"partial\" failed on device 0: no such layer");
        EXPECT_THROW(std::rethrow_if_nested(error), std::out_of_range);
    }
}

TEST_F(GpuError, FailedHostDependencyPreventsLaunch) {
    const auto failed_task = PTL::async([] { throw std::runtime_error("no input"); });
    auto item =
        gpu::submit("dependent", [](gpu::Context& /*context*/) { ADD_FAILURE(); }, failed_task);
    EXPECT_THAT([&] { item.get(); },
                throws_with_message<gpu::Error>("a dependency failed: no input"));
}

[[noreturn]] void fault_kernel_with_pending_items() {
    gpu::Buffer<int> buffer(1000);
    StreamBlocker blocker;
    PTL::Promise<void> trigger;
    std::vector<PTL::Future<void>> items;
    items.push_back(gpu::submit("faulting kernel", [&](gpu::Context& context) {
        blocker.block_stream(context.stream());
        kernels::launch_illegal_access(context.stream());
    }));
    for (int i = 0; i < 20; ++i) items.push_back(submit_fill(buffer, i, items.front()));
    std::vector<int> values(buffer.size());
    items.push_back(gpu::copy(values.data(), buffer.data(), values.size(), items.front()));
    for (int i = 0; i < 20; ++i) items.push_back(kernels::add_to_each(buffer.data(), 1, 1, items));
    items.push_back(submit_fill(buffer, 0, trigger.get_future()));

    blocker.unblock_streams();
    items.front().wait();
    trigger.set_value();
    items.push_back(submit_fill(buffer, 0));
    items.push_back(kernels::add_to_each(buffer.data(), 1, 1));
    for (auto& item : items) {
        EXPECT_THAT([&] { item.get(); }, testing::ThrowsMessage<gpu::Error>(testing::ContainsRegex(
                                             "failed on device 0: .*illegal memory access")));
    }
    EXPECT_THAT([] { gpu::Buffer<int>{1 << 20}; },
                throws_with_message<gpu::Error>("illegal memory access"));
    std::exit(testing::Test::HasFailure() ? 1 : 0);
}

TEST_F(GpuError, KernelFaultFailsPendingAndLaterItems) {
    EXPECT_EXIT(fault_kernel_with_pending_items(), testing::ExitedWithCode(0), "");
}

TEST_F(GpuError, FailurePropagatesOnlyToDependentFusedItems) {
    gpu::Buffer<int> buffer(100);
    submit_fill(buffer, 1).get();
    StreamBlocker blocker;
    auto blocking_item = blocker.submit_fused_blocking_item();
    PTL::Promise<void> trigger;
    const kernels::Futures failing_item = make_future_vector(
        gpu::submit("invalid launch", launch_invalid_kernel, trigger.get_future()));

    std::vector<PTL::Future<std::int64_t>> dependent_items;
    std::vector<PTL::Future<std::int64_t>> independent_items;
    for (int i = 0; i < 300; ++i) {
        dependent_items.push_back(
            sum_buffer(buffer, kernels::add_to_each(buffer.data(), 100, 1, failing_item)));
        independent_items.push_back(sum_buffer(buffer));
    }
    trigger.set_value();
    blocker.unblock_streams();
    for (auto& item : dependent_items)
        EXPECT_THAT([&] { item.get(); }, throws_with_message<gpu::Error>("invalid launch"));
    for (auto& item : independent_items) EXPECT_EQ(item.get(), 100);
    EXPECT_EQ(sum_buffer(buffer).get(), 100);
    blocking_item.get();
}

TEST_F(GpuError, ScratchOutOfMemoryFailsOnlyItsItem) {
    const std::size_t total_bytes = gpu::device_info(0).total_memory;
    auto item = gpu::submit("oversized scratch",
                            [=](gpu::Context& context) { context.scratch<char>(total_bytes); });
    EXPECT_THAT([&] { item.get(); },
                throws_with_message<gpu::Error>("bytes of scratch: out of memory"));
    gpu::Buffer<int> buffer(10);
    EXPECT_EQ(sum_buffer(buffer, submit_fill(buffer, 2)).get(), 20);
}

TEST_F(GpuError, OutOfBoundsCountThrows) {
    gpu::Buffer<int> buffer(1024);
    std::vector<int> values(1025);
    const auto throws_out_of_bounds =
        throws_with_message<gpu::Error>("past the end of its device memory");
    EXPECT_THAT([&] { gpu::sum(buffer.data() + 1, 1024); }, throws_out_of_bounds);
    EXPECT_THAT([&] { gpu::copy(buffer.data(), values.data(), 1025); }, throws_out_of_bounds);
    EXPECT_THAT([&] { gpu::copy(values.data(), buffer.data(), 1025); }, throws_out_of_bounds);
    EXPECT_THAT([&] { kernels::add_to_each(buffer.data(), SIZE_MAX, 1); },
                throws_with_message<gpu::Error>("for_each of 18446744073709551615 indices"));
}

TEST_F(GpuError, ItemFailsOnlyAfterAllDependenciesComplete) {
    StreamBlocker blocker;
    const auto throw_error = [](gpu::Context& /*context*/) {
        throw std::runtime_error("injected error");
    };
    const kernels::Futures dependencies =
        make_future_vector(blocker.submit_blocking_item(), gpu::submit("throwing", throw_error));
    kernels::Futures items =
        make_future_vector(gpu::submit("dependent", launch_nothing, dependencies),
                           kernels::add_to_each(nullptr, 0, 0, dependencies));
    for (auto& item : items) EXPECT_FALSE(item.wait_for(20ms));
    blocker.unblock_streams();
    for (auto& item : items)
        EXPECT_THAT([&] { item.get(); }, throws_with_message<gpu::Error>("\"throwing\""));
}

}  // namespace
}  // namespace test
