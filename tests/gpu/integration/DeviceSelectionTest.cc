// Selection and binding on the two simulated devices.

#include "tests/gpu/support/GpuTest.hh"
#include "tests/gpu/support/SimulatedBackend.hh"

#include <PTL/gpu.h>

#include <set>

namespace test {
namespace {

using simulation::get_device;

std::vector<int> list_devices_with_context() {
    std::vector<int> devices;
    for (const int ordinal : {0, 1}) {
        if (get_device(ordinal).has_context) devices.push_back(ordinal);
    }
    return devices;
}

int get_device_of_new_thread() {
    int device = -1;
    run_on_threads(1, [&](int /*index*/) { device = gpu::this_device(); });
    return device;
}

std::multiset<int> list_worker_devices(PTL::ThreadPool& pool) {
    std::mutex mutex;
    std::multiset<int> devices;
    pool.execute_on_all_threads([&] {
        const std::lock_guard lock(mutex);
        devices.insert(gpu::this_device());
    });
    return devices;
}

/// Defines a test that runs in a new process, because contexts and the selection are permanent.
#define PTL_SELECTION_TEST(Name)            \
    void run_##Name();                      \
    TEST(DeviceSelection, Name) {           \
        PTL_RUN_IN_NEW_PROCESS(run_##Name); \
    }                                       \
    void run_##Name()

PTL_SELECTION_TEST(ImplicitSelectionCreatesContextOnlyOnBestDevice) {
    get_device(1).memory_bandwidth *= 2;
    EXPECT_THAT(gpu::rank_devices().candidates, ElementsAre(1, 0));
    EXPECT_THAT(list_devices_with_context(), ElementsAre());

    TestPool pool(3);
    std::vector<int> values(1 << 20, 1);
    {
        auto buffer = run_on_pool(pool, [&] { return gpu::Buffer<int>(values.size()); });
        const auto copied = gpu::copy(buffer.data(), values.data(), values.size());
        EXPECT_EQ(sum_buffer(buffer, copied).get(), 1 << 20);
        run_on_pool(pool, [] { gpu::PinnedBuffer<int>{1}; });
    }
    gpu::release_unused_memory();
    EXPECT_THAT(list_devices_with_context(), ElementsAre(1));
}

PTL_SELECTION_TEST(CallOverridesEnvironmentVariableWhichOverridesLocalRank) {
    const ScopedEnvironment local_rank{{"LOCAL_RANK", "3"}};
    EXPECT_EQ(gpu::select_device(), 1);
    const ScopedEnvironment cuda_device{{"CUDA_DEVICE", " 0\r"}};
    EXPECT_EQ(gpu::select_device(), 1);
    gpu::forget_selection();
    EXPECT_EQ(gpu::select_device(), 0);
    EXPECT_EQ(get_device_of_new_thread(), 0);

    gpu::set_device(1);
    EXPECT_EQ(gpu::select_device(), 1);
    EXPECT_EQ(get_device_of_new_thread(), 0);
    gpu::release_device();
    EXPECT_EQ(gpu::this_device(), 0);

    gpu::Requirements requirements;
    requirements.device = 1;
    EXPECT_EQ(gpu::select_device(requirements), 1);
    EXPECT_EQ(get_device_of_new_thread(), 1);
}

PTL_SELECTION_TEST(UnboundThreadPrefersDeviceWithExistingContext) {
    const ScopedEnvironment local_rank{{"LOCAL_RANK", "1"}};
    kernels::create_stream();  // The application's own CUDA call creates a context on device 0.
    EXPECT_EQ(get_device_of_new_thread(), 0);
    EXPECT_EQ(gpu::select_device(), 1);
    EXPECT_EQ(get_device_of_new_thread(), 1);
}

PTL_SELECTION_TEST(UnsuitableExplicitDeviceThrowsWithReason) {
    get_device(1).is_busy = true;
    const auto expect_error = [](const char* variable_value, int compute_major,
                                 const char* message) {
        const ScopedEnvironment cuda_device{{"CUDA_DEVICE", variable_value}};
        gpu::Requirements requirements;
        requirements.compute_major = compute_major;
        EXPECT_THAT([&] { gpu::select_device(requirements); },
                    throws_with_message<gpu::Error>(message));
        if (compute_major == 0) {
            EXPECT_THAT([] { gpu::Buffer<int>{1}; }, throws_with_message<gpu::Error>(message));
        }
    };
    expect_error("2", 0, "CUDA_DEVICE specifies device 2, but there is no device 2");
    expect_error("-1", 0, "there is no device -1");
    expect_error("0,1", 0, "CUDA_DEVICE is \"0,1\"");
    expect_error("1", 0, "but device 1 (Simulated) is busy or unavailable: another process");
    expect_error("0", 10, "but device 0 (Simulated) has compute capability 9.0");
    EXPECT_THAT(list_devices_with_context(), ElementsAre());
}

PTL_SELECTION_TEST(SkipsBusyDevice) {
    get_device(0).is_busy = true;
    EXPECT_EQ(gpu::this_device(), 1);
}

PTL_SELECTION_TEST(DestroysContextOfRejectedDevice) {
    get_device(0).has_kernel_image = false;
    get_device(1).other_process_bytes = 60 << 20;
    gpu::Requirements requirements;
    requirements.free_memory = 8 << 20;
    std::string error_message;
    EXPECT_EQ(gpu::try_select_device(requirements, &error_message), std::nullopt);
    EXPECT_THAT(error_message,
                HasSubstr("no suitable device: device 0 (Simulated) cannot run PTL's kernels"));
    EXPECT_THAT(error_message, HasSubstr("; device 1 (Simulated) has 4 MiB of free memory"));
    EXPECT_THAT(list_devices_with_context(), ElementsAre());

    EXPECT_EQ(gpu::select_device(), 1);
    EXPECT_THAT([&] { gpu::select_device(requirements); },
                throws_with_message<gpu::Error>("forget_selection"));
    EXPECT_THAT(list_devices_with_context(), ElementsAre(1));
}

PTL_SELECTION_TEST(ConcurrentThreadsSelectSameDevice) {
    get_device(1).memory_bandwidth *= 2;
    run_on_threads(8, [](int index) {
        EXPECT_EQ(index % 2 == 0 ? gpu::select_device() : gpu::this_device(), 1);
    });
    EXPECT_THAT(list_devices_with_context(), ElementsAre(1));
}

PTL_SELECTION_TEST(BindWorkersAssignsDevicesRoundRobinAcrossResize) {
    TestPool pool(3);
    gpu::bind_workers(pool, {1, 0});
    EXPECT_THAT(list_worker_devices(pool), ElementsAre(0, 1, 1));

    // The two new workers must already be bound, to devices 0 and 1, when the initializer runs.
    std::atomic<int> initializer_checksum{0};
    pool.set_initialization([&] { initializer_checksum += 1 + gpu::this_device(); });
    pool.resize(5);
    EXPECT_EQ(initializer_checksum, 1 + 2);
    EXPECT_THAT(list_worker_devices(pool), ElementsAre(0, 0, 1, 1, 1));

    run_on_pool(pool, [&] { gpu::bind_workers(pool, 0); });
    get_device(1).is_busy = true;
    EXPECT_THAT([&] { gpu::bind_workers(pool, 1); },
                throws_with_message<gpu::Error>("cannot use device 1"));
    EXPECT_THAT(list_worker_devices(pool), testing::Each(0));
}

PTL_SELECTION_TEST(ScopedDeviceRestoresPreviousBinding) {
    gpu::set_device(0);
    {
        const gpu::ScopedDevice scoped_device(1);
        EXPECT_EQ(gpu::Buffer<int>(1).device(), 1);
    }
    EXPECT_EQ(gpu::this_device(), 0);
}

PTL_SELECTION_TEST(CInterfaceReportsBusyDevice) {
    get_device(1).is_busy = true;
    EXPECT_EQ(cuda_set_device(3), -1);
    EXPECT_THAT(ptl_last_error(), HasSubstr("cannot use device 1"));
}

}  // namespace
}  // namespace test
