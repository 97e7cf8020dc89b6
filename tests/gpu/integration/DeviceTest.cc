// Device attributes and thread binding on any machine. DeviceSelectionTest.cc has the cases that
// need control over the devices.

#include "tests/gpu/support/GpuTest.hh"

namespace test {
namespace {

using Device = GpuTest;

TEST_F(Device, InfoHasPlausibleAttributes) {
    const gpu::DeviceInfo info = gpu::device_info(0);
    EXPECT_NE(info.name, "");
    EXPECT_THAT(info.pci_bus_id, testing::MatchesRegex(".+:.+\\.."));
    EXPECT_EQ(info.pci_bus_id.find_first_not_of("0123456789ABCDEFabcdef:."), std::string::npos);
    EXPECT_GE(info.compute_major, 5);
    EXPECT_GE(info.multiprocessor_count, 1);
    EXPECT_EQ(info.warp_size, 32);
    EXPECT_EQ(info.max_threads_per_block, 1024);
    EXPECT_EQ(info.shared_memory_per_block, 49'152U);
    EXPECT_GE(info.total_memory, std::size_t{64} << 20);
    EXPECT_GE(info.memory_bandwidth, 1e9);
}

TEST_F(Device, DescriptionHasAlignedRows) {
    EXPECT_THAT(gpu::describe(gpu::device_info(0)),
                testing::AllOf(testing::StartsWith("device 0 ("),
                               HasSubstr("\n  warp size                32\n"),
                               HasSubstr("\n  shared memory per block  48 KiB\n")));
}

TEST_F(Device, OrdinalOutOfRangeThrows) {
    const int device_count = gpu::device_count();
    EXPECT_THAT([] { gpu::set_device(-1); },
                throws_with_message<gpu::Error>("there is no device -1"));
    EXPECT_THAT([=] { gpu::device_info(device_count); },
                throws_with_message<gpu::Error>("visible devices are 0 to " +
                                                std::to_string(device_count - 1)));
}

TEST_F(Device, BindingIsPerThreadAndSumRunsOnOwningDevice) {
    const int last_device = gpu::device_count() - 1;
    const int default_device = gpu::this_device();
    gpu::Buffer<int> buffer;
    run_on_threads(1, [&](int /*index*/) {
        gpu::set_device(last_device);
        EXPECT_EQ(gpu::this_device(), last_device);
        buffer = gpu::Buffer<int>(10);
        submit_fill(buffer, 3).get();
        // The dependency is pending, so a worker launches this item. That worker is not bound.
        const auto get_devices = [](gpu::Context& context) {
            return std::pair(context.device(), gpu::this_device());
        };
        PTL::Promise<void> trigger;
        auto devices = gpu::submit("get devices", get_devices, trigger.get_future());
        trigger.set_value();
        EXPECT_EQ(devices.get(), std::pair(last_device, last_device));
    });
    EXPECT_EQ(buffer.device(), last_device);
    EXPECT_EQ(gpu::device_of(buffer.data() + 9), last_device);
    EXPECT_EQ(gpu::device_of(&last_device), std::nullopt);
    run_on_threads(1, [&](int /*index*/) {
        EXPECT_EQ(sum_buffer(buffer).get(), 30);
        EXPECT_EQ(gpu::this_device(), default_device);
    });
}

TEST_F(Device, CopyTransfersDataBetweenDevices) {
    if (gpu::device_count() < 2) GTEST_SKIP() << "there is only one device";
    gpu::Buffer<int> source(100);
    const auto filled = submit_fill(source, 6);
    run_on_threads(1, [&](int /*index*/) {
        gpu::set_device(1);
        gpu::Buffer<int> destination(100);
        const auto copied = gpu::copy(destination.data(), source.data(), 100, filled);
        EXPECT_EQ(sum_buffer(destination, copied).get(), 600);
    });
}

TEST_F(Device, IsSelectedOnlyIfItMeetsRequirements) {
    const gpu::DeviceInfo info = gpu::device_info(gpu::select_device());
    gpu::Requirements requirements;
    requirements.compute_major = info.compute_major;
    requirements.total_memory = info.total_memory;
    requirements.free_memory = 1 << 20;
    requirements.integrated = info.integrated;
    EXPECT_EQ(gpu::select_device(requirements), info.ordinal);

    requirements.free_memory = info.total_memory + 1;
    std::string error_message;
    EXPECT_EQ(gpu::try_select_device(requirements, &error_message), std::nullopt);
    EXPECT_THAT(error_message, HasSubstr("MiB of memory, less than the required"));
    EXPECT_EQ(gpu::this_device(), info.ordinal);
}

TEST_F(Device, ReleaseKeepsAllocationsValid) {
    gpu::Buffer<int> buffer(10);
    submit_fill(buffer, 4).get();
    gpu::release_device();
    EXPECT_EQ(sum_buffer(buffer).get(), 40);
    EXPECT_EQ(gpu::this_device(), buffer.device());
}

TEST_F(Device, BindWorkersBindsPoolAndRejectsInvalidLists) {
    const int last_device = gpu::device_count() - 1;
    TestPool pool(3);
    gpu::bind_workers(pool, last_device, gpu::Cpus::near_device);
    EXPECT_EQ(run_on_pool(pool, [] { return gpu::Buffer<int>(1).device(); }), last_device);
    EXPECT_THAT([&] { gpu::bind_workers(pool, {0, last_device + 1}); },
                throws_with_message<gpu::Error>("there is no device"));
    EXPECT_THAT([&] { gpu::bind_workers(pool, std::vector<int>()); },
                throws_with_message<gpu::Error>("no devices"));
    EXPECT_EQ(run_on_pool(pool, gpu::this_device), last_device);
    gpu::bind_workers(pool, 0);  // With oneTBB, the pools of later tests use the same threads.
}

}  // namespace
}  // namespace test
