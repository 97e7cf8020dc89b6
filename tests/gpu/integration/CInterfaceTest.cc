// The C interface with a device. CInterfaceTest.c tests it without one.

#include "tests/gpu/support/GpuTest.hh"

#include <PTL/gpu.h>

namespace test {
namespace {

using CInterface = GpuTest;

TEST_F(CInterface, SetDeviceTakesIndexModuloDeviceCount) {
    run_on_threads(1, [](int /*index*/) {
        const int device_count = gpu::device_count();
        EXPECT_EQ(cuda_device_count(), device_count);
        EXPECT_EQ(cuda_set_device((2 * device_count) - 1), device_count - 1);
        EXPECT_EQ(cuda_set_device(-1), -1);
        EXPECT_THAT(ptl_last_error(), HasSubstr("no device -1"));

        const gpu::DeviceInfo info = gpu::device_info(gpu::this_device());
        EXPECT_EQ(info.ordinal, device_count - 1);
        EXPECT_EQ(cuda_multi_processor_count(), info.multiprocessor_count);
        EXPECT_EQ(cuda_max_threads_per_block(), 1024);
        EXPECT_EQ(cuda_warp_size(), 32);
        EXPECT_EQ(cuda_shared_memory_per_block(), 49'152);
    });
}

TEST_F(CInterface, DeviceQueryPrintsEveryDevice) {
    testing::internal::CaptureStdout();
    cuda_device_query();
    const std::string output = testing::internal::GetCapturedStdout();
    for (int device = 0; device < gpu::device_count(); ++device)
        EXPECT_THAT(output, HasSubstr(gpu::device_info(device).pci_bus_id));
}

TEST_F(CInterface, SumReadsDeviceMemoryAndRejectsOutOfBoundsCount) {
    gpu::Buffer<int> buffer(100);
    submit_fill(buffer, -3).get();
    std::int64_t total = 0;
    EXPECT_EQ(ptl_sum_int32(buffer.data(), 100, &total), PTL_SUCCESS);
    EXPECT_EQ(ptl_sum_int32(buffer.data(), 1'000'000'000, &total), PTL_FAILURE);
    EXPECT_THAT(ptl_last_error(), HasSubstr("sum"));
    EXPECT_EQ(total, -300);
}

TEST_F(CInterface, CheckLastErrorReportsLaunchErrorOnceWithSourceLocation) {
    const FailureRecorder recorder;
    kernels::launch_invalid_config(nullptr);
    EXPECT_NE(CUDA_CHECK_LAST_ERROR(), 0);
    EXPECT_EQ(CUDA_CHECK_LAST_ERROR(), 0);
    const auto has_location_and_cause =
        testing::AllOf(HasSubstr("CInterfaceTest.cc:"), HasSubstr("invalid"));
    EXPECT_THAT(ptl_last_error(), has_location_and_cause);
    EXPECT_THAT(recorder.get_messages(), ElementsAre(has_location_and_cause));
}

}  // namespace
}  // namespace test
