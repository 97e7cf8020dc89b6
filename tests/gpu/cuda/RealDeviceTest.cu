// The module's assumptions about CUDA and NVML, which the simulated backend cannot verify.

#include "os/Affinity.hh"
#include "os/DynamicLibrary.hh"
#include "tests/gpu/support/GpuTest.hh"

#include <PTL/gpu.cuh>

#include <cuda.h>

namespace test {

/// Defined in TuringKernel.cu.
gpu::KernelImage get_turing_kernel_image();

namespace {

__global__ void empty_kernel() {}

template <class Function>
Function* load_driver_function(const char* name) {
    return PTL::os::load_function<Function>("libcuda.so.1", name);
}

bool has_context(int device) {
    const auto get_state =
        load_driver_function<decltype(cuDevicePrimaryCtxGetState)>("cuDevicePrimaryCtxGetState");
    unsigned flags = 0;
    int is_active = 0;
    get_state(device, &flags, &is_active);
    return is_active != 0;
}

bool is_thread_bound() {
    CUcontext context = nullptr;
    load_driver_function<decltype(cuCtxGetCurrent)>("cuCtxGetCurrent")(&context);
    return context != nullptr;
}

/// Unlike `GpuTest`, this fixture loads no kernel, and so creates no context.
class RealDevice : public testing::Test {
protected:
    void SetUp() override {
        if (gpu::device_count() == 0) GTEST_SKIP() << "there is no GPU";
    }
};

TEST_F(RealDevice, QueriesCreateNoContext) {
    PTL_RUN_IN_NEW_PROCESS([] {
        const int device = gpu::rank_devices().candidates.at(0);
        gpu::device_info(device);
        gpu::cpus_near(device);
        gpu::device_of(&device);
        gpu::release_unused_memory();
        EXPECT_FALSE(is_thread_bound());
        EXPECT_FALSE(has_context(device));
        EXPECT_EQ(gpu::select_device(), device);
        EXPECT_TRUE(has_context(device));
    });
}

TEST_F(RealDevice, MissingKernelImageFailsSelectionAndLeavesDeviceUsable) {
    if (gpu::device_count() > 1 || gpu::device_info(0).compute_major == 7)
        GTEST_SKIP() << "a device may be able to run the kernel for compute capability 7.5";
    PTL_RUN_IN_NEW_PROCESS([] {
        gpu::Requirements requirements;
        requirements.kernel = get_turing_kernel_image();
        EXPECT_THAT(
            [&] { gpu::select_device(requirements); },
            throws_with_message<gpu::Error>("cannot run the required kernel: no kernel image"));
        EXPECT_FALSE(has_context(0));
        EXPECT_FALSE(is_thread_bound());

        requirements.kernel = gpu::image_of(empty_kernel);
        EXPECT_EQ(gpu::select_device(requirements), 0);
        gpu::Buffer<int> buffer(5);
        EXPECT_EQ(sum_buffer(buffer, submit_fill(buffer, 2)).get(), 10);

        requirements.kernel = get_turing_kernel_image();
        EXPECT_EQ(gpu::try_select_device(requirements), std::nullopt);
        EXPECT_EQ(sum_buffer(buffer).get(), 10);
    });
}

TEST_F(RealDevice, BindingIsSharedWithCudaRuntimeAndUnchangedBySumAndCopy) {
    gpu::Buffer<int> buffer(1 << 20);
    submit_fill(buffer, 1).get();
    run_on_threads(1, [&](int /*index*/) {
        std::vector<int> values(buffer.size());
        EXPECT_EQ(sum_buffer(buffer).get(), 1 << 20);
        gpu::copy(values.data(), buffer.data(), values.size()).get();
        gpu::release_unused_memory();
        EXPECT_FALSE(is_thread_bound());
        ASSERT_EQ(cudaSetDevice(0), cudaSuccess);
        EXPECT_TRUE(is_thread_bound());
        gpu::release_device();
        EXPECT_FALSE(is_thread_bound());
        kernels::launch_fill(nullptr, buffer.data(), 1, 2);
        EXPECT_EQ(sum_buffer(buffer).get(), (1 << 20) + 1);
    });
}

TEST_F(RealDevice, MemoryOfDestroyedLargeBuffersIsAvailableToCudaMalloc) {
    const std::size_t total_bytes = gpu::device_info(0).total_memory;
    std::vector<gpu::Buffer<char>> buffers(150);
    for (auto& buffer : buffers) buffer = gpu::Buffer<char>(total_bytes / 200);
    buffers.clear();
    cudaDeviceSynchronize();
    void* memory = nullptr;
    EXPECT_EQ(cudaMalloc(&memory, total_bytes / 4 * 3), cudaSuccess);
    cudaFree(memory);
    gpu::release_unused_memory();
}

TEST_F(RealDevice, PinNearUsesCpusReportedByNvml) {
    const std::vector<int> local_cpus = gpu::cpus_near(0);
    if (local_cpus.empty()) GTEST_SKIP() << "NVML is missing, or reports no CPUs for the device";
    run_on_threads(1, [&](int /*index*/) {
        const std::vector<int> original_cpus = PTL::os::get_thread_affinity();
        if (gpu::pin_near(0))
            EXPECT_THAT(PTL::os::get_thread_affinity(), testing::IsSubsetOf(local_cpus));
        EXPECT_THAT(PTL::os::get_thread_affinity(), testing::IsSubsetOf(original_cpus));
        gpu::unpin();
        EXPECT_EQ(PTL::os::get_thread_affinity(), original_cpus);
    });
}

}  // namespace
}  // namespace test
