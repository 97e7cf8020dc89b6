// The kernel that runs the items of a fused launch. An item that is launched alone uses the same
// kernel, so its result is bitwise identical in both cases.
#pragma once

#include "PTL/detail/gpu/FusedKernelAbi.hh"

#include <cuda_runtime.h>
#include <cuda/std/type_traits>

namespace PTL::detail {

/// The item that the current block works on.
struct BlockAssignment {
    const FusedKernelParams& params;
    unsigned item_index;
    ItemExtent extent;

    /// Returns the index of the current block among the item's blocks.
    __device__ unsigned get_block_index() const { return blockIdx.x - extent.first_block_index; }
};

/// Each block finds its item by binary search on `first_block_index`, and runs its part of that
/// item. `Call` must have these members:
///
/// - `run_block(const BlockAssignment&) const`, which all threads of the block call;
/// - `result_bytes`, for `FusedKernelDescriptor`;
/// - `min_blocks_per_multiprocessor`, for `__launch_bounds__`, where 0 means no bound.
template <class Call>
__global__ __launch_bounds__(FusedKernelParams::block_size, Call::min_blocks_per_multiprocessor)  //
    void fused_kernel(const __grid_constant__ FusedKernelParams params) {
    const auto* const entries = reinterpret_cast<const FusedItemEntry<Call>*>(params.entries);
    unsigned item_index = 0;
    for (unsigned end = params.item_count; end - item_index > 1;) {
        const unsigned middle = (item_index + end) / 2;
        (entries[middle].extent.first_block_index <= blockIdx.x ? item_index : end) = middle;
    }
    entries[item_index].call.run_block(
        BlockAssignment{params, item_index, entries[item_index].extent});
}

/// Implements `FusedKernelDescriptor::launch`. It calls CUDA directly, not through `Backend`,
/// because the kernel is registered only with the CUDA runtime of the module that instantiates it.
template <class Call>
int launch_fused(const FusedKernelParams& params, unsigned block_count,
                 cudaStream_t stream) noexcept {
    void* argument = const_cast<FusedKernelParams*>(&params);
    const cudaError_t status = cudaLaunchKernel(
        fused_kernel<Call>, block_count, FusedKernelParams::block_size, &argument, 0, stream);
    // Clear the error, or the application would attribute it to its own next call.
    if (status != cudaSuccess) cudaGetLastError();
    return status;
}

template <class Call>
inline constexpr FusedKernelDescriptor fused_kernel_descriptor{
    sizeof(FusedItemEntry<Call>), Call::result_bytes, launch_fused<Call>};

/// Returns `fn(args...)`. If the call operator is not `const`, it is invoked on a copy, because all
/// threads share `fn` in the read-only kernel parameter.
template <class Fn, class... Args>
__device__ __forceinline__ auto invoke_const_or_copy(const Fn& fn, const Args&... args) {
    if constexpr (cuda::std::is_invocable_v<const Fn&, const Args&...>) {
        return fn(args...);
    } else {
        return Fn(fn)(args...);
    }
}

}  // namespace PTL::detail
