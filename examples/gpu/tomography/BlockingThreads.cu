#include "BlockingThreads.hh"

#include <cuda_runtime.h>

#include <atomic>
#include <future>
#include <stdexcept>
#include <string>

namespace {

void check_cuda(cudaError_t status, const char* action) {
    if (status == cudaSuccess) return;
    throw std::runtime_error(std::string("cannot ") + action + ": " + cudaGetErrorString(status));
}

template <class Step>
__global__ void step_kernel(const Step step) {
    const std::size_t index = (std::size_t{blockIdx.x} * blockDim.x) + threadIdx.x;
    if (index < step.get_index_count()) step(index);
}

template <class Step>
void launch_step(const Step& step, unsigned block_size, cudaStream_t stream) {
    const auto block_count =
        static_cast<unsigned>((step.get_index_count() + block_size - 1) / block_size);
    step_kernel<<<block_count, block_size, 0, stream>>>(step);
}

void reconstruct_slice(const Slice& slice, int iteration_count, cudaStream_t stream) {
    // An angle has few rays, so small blocks are needed to occupy several multiprocessors.
    constexpr unsigned rays_per_block = 64;
    constexpr unsigned pixels_per_block = 256;
    for (int i = 0; i < iteration_count; ++i) {
        for (int angle = 0; angle < slice.angle_count; ++angle) {
            launch_step(ProjectStep{.slice = slice, .angle = angle}, rays_per_block, stream);
        }
        launch_step(CorrectStep{slice}, pixels_per_block, stream);
    }
    check_cuda(cudaGetLastError(), "launch a kernel");
    check_cuda(cudaStreamSynchronize(stream), "synchronize a stream");
}

}  // namespace

void BlockingThreads::StreamDeleter::operator()(cudaStream_t stream) const {
    cudaStreamDestroy(stream);
}

BlockingThreads::BlockingThreads(int device, int thread_count) : device_(device) {
    check_cuda(cudaSetDevice(device), "set the device");
    for (int i = 0; i < thread_count; ++i) {
        cudaStream_t stream = nullptr;
        check_cuda(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking), "create a stream");
        streams_.emplace_back(stream);
    }
}

void BlockingThreads::run_sirt(const Stack& stack, int iteration_count) const {
    std::atomic<int> next_slice_index{0};
    const auto process_slices = [&](cudaStream_t stream) {
        check_cuda(cudaSetDevice(device_), "set the device");
        for (int index = next_slice_index++; index < stack.shape.slice_count;
             index = next_slice_index++) {
            reconstruct_slice(stack.get_slice(index), iteration_count, stream);
        }
    };
    std::vector<std::future<void>> threads;
    threads.reserve(streams_.size());
    for (const auto& stream : streams_) {
        threads.push_back(std::async(std::launch::async, process_slices, stream.get()));
    }
    for (std::future<void>& thread : threads) thread.get();
}
