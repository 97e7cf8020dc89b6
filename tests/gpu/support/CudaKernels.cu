#include "tests/gpu/support/Kernels.hh"

#include <PTL/gpu.cuh>

#include <cuda/std/functional>

#include <stdexcept>

namespace test::kernels {
namespace {

constexpr unsigned block_count = 512;
constexpr unsigned block_size = 256;

__global__ void update_elements(int* data, std::size_t count, int value, bool should_add) {
    const std::size_t stride = std::size_t{gridDim.x} * blockDim.x;
    for (std::size_t i = (blockIdx.x * blockDim.x) + threadIdx.x; i < count; i += stride) {
        data[i] = should_add ? data[i] + value : value;
    }
}

__device__ void poll_flag(const volatile int* flag) {
    constexpr long long timeout_cycles = 20'000'000'000;  // A failing test must not hang the GPU.
    const long long start_cycle = clock64();
    while (*flag == 0 && clock64() - start_cycle < timeout_cycles) __nanosleep(1000);
}

__global__ void spin_on_flag(const int* flag) {
    poll_flag(flag);
}

void throw_on_error(cudaError_t status) {
    if (status != cudaSuccess) throw std::runtime_error(cudaGetErrorString(status));
}

}  // namespace

bool is_real_device() {
    return true;
}

void load_kernels() {
    cudaFuncAttributes attributes{};
    throw_on_error(cudaFuncGetAttributes(&attributes, update_elements));
    throw_on_error(cudaFuncGetAttributes(&attributes, spin_on_flag));
    PTL::gpu::PinnedBuffer<int> flag(1);
    flag[0] = 1;
    spin_until_flag_fused(flag.data()).get();
    add_to_each(nullptr, 0, 0).get();
    sum_squares(nullptr, 0).get();
    const PTL::gpu::Buffer<int> buffer(1);
    PTL::gpu::sum(buffer.data(), 1).get();
}

void launch_fill(Stream stream, int* data, std::size_t count, int value) {
    update_elements<<<block_count, block_size, 0, stream>>>(data, count, value, false);
}

void launch_add(Stream stream, int* data, std::size_t count, int value) {
    update_elements<<<block_count, block_size, 0, stream>>>(data, count, value, true);
}

void spin_until_flag(Stream stream, const int* flag) {
    spin_on_flag<<<1, 1, 0, stream>>>(flag);
}

void launch_invalid_config(Stream stream) {
    update_elements<<<1, 4096, 0, stream>>>(nullptr, 0, 0, false);
}

void launch_illegal_access(Stream stream) {
    launch_fill(stream, nullptr, 1, 0);
}

PTL::Future<void> add_to_each(int* data, std::size_t count, int value,
                              const Futures& dependencies) {
    return PTL::gpu::for_each(
        count, [=] __device__(std::size_t i) { data[i] += value; }, dependencies);
}

PTL::Future<std::int64_t> sum_squares(const int* data, std::size_t count,
                                      const Futures& dependencies) {
    const auto square = [=] __device__(std::size_t i) { return std::int64_t{data[i]} * data[i]; };
    return PTL::gpu::transform_reduce(count, std::int64_t{0}, square, cuda::std::plus<>{},
                                      dependencies);
}

PTL::Future<void> spin_until_flag_fused(const int* flag) {
    return PTL::gpu::for_each(1, [=] __device__(std::size_t /*i*/) { poll_flag(flag); });
}

std::size_t get_allocated_bytes() {
    std::size_t free_bytes = 0;
    std::size_t total_bytes = 0;
    throw_on_error(cudaMemGetInfo(&free_bytes, &total_bytes));
    return total_bytes - free_bytes;
}

Stream create_stream() {
    Stream stream = nullptr;
    throw_on_error(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
    return stream;
}

cudaEvent_t create_event() {
    cudaEvent_t event = nullptr;
    throw_on_error(cudaEventCreate(&event));
    return event;
}

void record_event(cudaEvent_t event, Stream stream) {
    throw_on_error(cudaEventRecord(event, stream));
}

void copy_on_default_stream(void* destination, const void* source, std::size_t size_bytes) {
    throw_on_error(cudaMemcpy(destination, source, size_bytes, cudaMemcpyDefault));
}

}  // namespace test::kernels
