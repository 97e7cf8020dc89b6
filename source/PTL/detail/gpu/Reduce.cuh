// A single-pass reduction inside a fused kernel. Its order depends only on the item's index count
// and block count, and not on the order in which the blocks run.
#pragma once

#include "PTL/detail/gpu/FusedKernel.cuh"

#include <cub/block/block_reduce.cuh>

namespace PTL::detail {

/// Folds `map(i)` into `accumulator` for each index `i` of the calling thread, and returns the
/// result. The item's blocks take tiles round-robin. The loop over a complete tile is unrolled, so
/// that all of a thread's loads in the tile are in flight concurrently.
template <class T, class Map, class Combine>
__device__ __forceinline__ T reduce_thread_indices(const BlockAssignment& assignment, T accumulator,
                                                   Map map, Combine combine) {
    const unsigned block_count = assignment.extent.block_count;
    const std::size_t index_count = assignment.extent.index_count;
    constexpr std::size_t block_size = FusedKernelParams::block_size;
    constexpr std::size_t tile_size = FusedKernelParams::reduce_tile_size;
    std::size_t index = (assignment.get_block_index() * tile_size) + threadIdx.x;
    for (; index + (tile_size - block_size) < index_count; index += block_count * tile_size) {
#pragma unroll
        for (unsigned step = 0; step < tile_size / block_size; ++step)
            accumulator = combine(accumulator, map(index + (step * block_size)));
    }
    // The last tile may be incomplete.
    for (; index < index_count; index += block_size) accumulator = combine(accumulator, map(index));
    return accumulator;
}

/// Reduces the `value` of all threads in all of the item's blocks, and stores the item's result.
/// Every thread of those blocks must call it.
///
/// This is the "last block" reduction: each block stores a partial result and increments a counter,
/// and the block that finishes last reduces the partial results in the order of their indices.
template <class T, class Combine>
__device__ __forceinline__ void reduce_across_blocks(const BlockAssignment& assignment, T value,
                                                     const T& identity, Combine combine) {
    using BlockReduce = cub::BlockReduce<T, FusedKernelParams::block_size>;
    __shared__ typename BlockReduce::TempStorage storage;
    value = BlockReduce(storage).Reduce(value, combine);

    if (const unsigned block_count = assignment.extent.block_count; block_count > 1) {
        T* const partial_results = static_cast<T*>(assignment.params.partial_results) +
                                   assignment.extent.first_block_index;
        bool is_last_block = false;
        if (threadIdx.x == 0) {
            partial_results[assignment.get_block_index()] = value;
            // This fence publishes the partial result. It pairs with the fence of the last block.
            __threadfence();
            // The last increment wraps the counter to zero, which resets it for the next launch.
            is_last_block =
                atomicInc(assignment.params.finished_block_counts + assignment.item_index,
                          block_count - 1) == block_count - 1;
            if (is_last_block) __threadfence();
        }
        if (!__syncthreads_or(is_last_block)) return;
        value = identity;
#pragma unroll 2
        for (unsigned i = threadIdx.x; i < block_count; i += FusedKernelParams::block_size)
            value = combine(value, partial_results[i]);
        value = BlockReduce(storage).Reduce(value, combine);
    }
    if (threadIdx.x == 0) static_cast<T*>(assignment.params.results)[assignment.item_index] = value;
}

}  // namespace PTL::detail
