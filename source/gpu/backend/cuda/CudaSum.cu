#include "gpu/backend/cuda/CudaSum.hh"

#include "PTL/detail/gpu/Reduce.cuh"
#include "PTL/gpu/KernelImage.cuh"

#include <cuda/std/bit>
#include <cuda/std/functional>

#include <cstdint>

namespace PTL::detail {
namespace {

/// The `Call` of `fused_kernel` that adds elements of type `T` in the type `Accumulator`. The array
/// has three parts: an unaligned head, aligned vectors of 16 bytes, and a tail. Each index of the
/// item is one vector.
template <class T, class Accumulator>
struct SumCall : SumArguments {
    static constexpr std::size_t result_bytes = sizeof(Accumulator);
    /// Without this bound, the compiler saves registers by serializing the loads of a tile.
    static constexpr int min_blocks_per_multiprocessor = 4;
    static constexpr unsigned vector_width = vector_bytes / sizeof(T);

    struct alignas(vector_bytes) Vector {
        T elements[vector_width];
    };

    __device__ void run_block(const BlockAssignment& assignment) const {
        const T* const elements = static_cast<const T*>(data);
        const std::size_t head_bytes = -reinterpret_cast<std::uintptr_t>(elements) % vector_bytes;
        const std::size_t head_count = min(element_count, head_bytes / sizeof(T));
        const auto* const vectors = reinterpret_cast<const uint4*>(elements + head_count);
        const auto sum_vector = [vectors](std::size_t index) {
            const auto vector = cuda::std::bit_cast<Vector>(__ldg(vectors + index));
            auto sum = static_cast<Accumulator>(vector.elements[0]);
            for (unsigned i = 1; i < vector_width; ++i)
                sum += static_cast<Accumulator>(vector.elements[i]);
            return sum;
        };
        const cuda::std::plus<Accumulator> plus;
        Accumulator sum = reduce_thread_indices(assignment, Accumulator{}, sum_vector, plus);

        // The first threads of the item's first block each add one element of the head or the tail.
        const std::size_t scalar_index =
            threadIdx.x +
            (threadIdx.x < head_count ? 0 : assignment.extent.index_count * vector_width);
        if (assignment.get_block_index() == 0 && scalar_index < element_count)
            sum += static_cast<Accumulator>(elements[scalar_index]);
        reduce_across_blocks(assignment, sum, Accumulator{}, plus);
    }
};

template <class T, class Accumulator>
constexpr FusedKernelDescriptor sum_kernel = [] {
    FusedKernelDescriptor descriptor = fused_kernel_descriptor<SumCall<T, Accumulator>>;
    descriptor.has_single_word_result = true;
    return descriptor;
}();

}  // namespace

const FusedKernelDescriptor& get_cuda_sum_kernel(ElementType element_type) noexcept {
    switch (element_type) {
        case ElementType::float32:
            return sum_kernel<float, double>;
        case ElementType::float64:
            return sum_kernel<double, double>;
        case ElementType::int32:
            return sum_kernel<std::int32_t, std::uint64_t>;
        case ElementType::uint32:
            return sum_kernel<std::uint32_t, std::uint64_t>;
        case ElementType::bits64:
            break;
    }
    return sum_kernel<std::uint64_t, std::uint64_t>;
}

gpu::KernelImage get_cuda_sum_image() noexcept {
    return gpu::image_of(fused_kernel<SumCall<float, double>>);
}

}  // namespace PTL::detail
