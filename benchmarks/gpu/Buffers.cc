// Allocation and deallocation, with no work in flight.

#include "benchmarks/gpu/Support.hh"
#include "benchmarks/harness/Benchmark.hh"

#include <PTL/gpu.hh>

#include <format>
#include <limits>
#include <memory>

namespace bench {
namespace {

namespace gpu = PTL::gpu;

constexpr std::size_t allocation_count = 1000;

template <class Buffer>
Iteration prepare_ptl_allocations(std::size_t bytes) {
    return [bytes] {
        bool is_correct = true;
        for (std::size_t i = 0; i < allocation_count; ++i)
            is_correct &= Buffer(bytes).size() == bytes;
        return is_correct;
    };
}

/// Allocates from a memory pool that never releases its memory, as NVIDIA recommends.
Iteration prepare_cuda_allocations(std::size_t bytes) {
    cudaMemPoolProps properties{};
    properties.allocType = cudaMemAllocationTypePinned;
    properties.location.type = cudaMemLocationTypeDevice;
    properties.location.id = gpu::this_device();
    cudaMemPool_t handle = nullptr;
    check_cuda(cudaMemPoolCreate(&handle, &properties));
    const std::shared_ptr<CUmemPoolHandle_st> memory_pool(handle, cudaMemPoolDestroy);
    std::uint64_t threshold = std::numeric_limits<std::uint64_t>::max();
    check_cuda(cudaMemPoolSetAttribute(handle, cudaMemPoolAttrReleaseThreshold, &threshold));
    return [bytes, memory_pool, stream = get_stream(0)] {
        bool is_correct = true;
        for (std::size_t i = 0; i < allocation_count; ++i) {
            void* memory = nullptr;
            check_cuda(cudaMallocFromPoolAsync(&memory, bytes, memory_pool.get(), stream));
            is_correct &= memory != nullptr;
            check_cuda(cudaFreeAsync(memory, stream));
        }
        synchronize_stream(stream);
        return is_correct;
    };
}

Iteration prepare_cuda_pinned_allocation(std::size_t bytes) {
    return [bytes] {
        void* memory = nullptr;
        check_cuda(cudaMallocHost(&memory, bytes));
        check_cuda(cudaFreeHost(memory));
        return memory != nullptr;
    };
}

Row make_row(const char* type, std::size_t bytes, std::size_t item_count) {
    return {.table = "gpu-buffers",
            .name = std::format("Create and destroy a {} of {}", type, format_bytes(bytes)),
            .unit = microseconds,
            .item_count = item_count};
}

}  // namespace

void add_buffers() {
    for (const std::size_t bytes : {4UZ << 10, 256UZ << 20, 4UZ << 30}) {
        const Row row = make_row("Buffer", bytes, allocation_count);
        add_gpu_benchmark(row, ptl_library_name,
                          [=] { return prepare_ptl_allocations<gpu::Buffer<char>>(bytes); });
        add_gpu_benchmark(row, "cudaMallocAsync", [=] { return prepare_cuda_allocations(bytes); });
    }
    for (const std::size_t bytes : {4UZ << 10, 16UZ << 20}) {
        add_gpu_benchmark(make_row("PinnedBuffer", bytes, allocation_count), ptl_library_name,
                          [=] { return prepare_ptl_allocations<gpu::PinnedBuffer<char>>(bytes); });
        add_gpu_benchmark(make_row("PinnedBuffer", bytes, 1), "cudaMallocHost",
                          [=] { return prepare_cuda_pinned_allocation(bytes); });
    }
}

}  // namespace bench
