/// \file
/// Parallel loops on a device. This header needs nvcc.
#pragma once

#include "PTL/detail/gpu/FusedKernel.cuh"
#include "PTL/gpu/Error.hh"

namespace PTL::detail {

/// The `Call` of `fused_kernel` that implements `gpu::for_each`.
template <class Fn>
struct ForEachCall {
    static constexpr std::size_t result_bytes = 0;
    static constexpr int min_blocks_per_multiprocessor = 0;

    Fn fn;

    __device__ void run_block(const BlockAssignment& assignment) const {
        // The item's blocks take contiguous tiles round-robin, which gives about one sixth more
        // memory throughput than a grid-stride loop.
        const std::size_t tile_size = assignment.params.for_each_tile_size;
        for (std::size_t begin = assignment.get_block_index() * tile_size;
             begin < assignment.extent.index_count;
             begin += assignment.extent.block_count * tile_size) {
            const std::size_t end = min(begin + tile_size, assignment.extent.index_count);
            for (std::size_t i = begin + threadIdx.x; i < end; i += FusedKernelParams::block_size)
                invoke_const_or_copy(fn, i);
        }
    }
};

/// The loop body of `gpu::fill`.
template <class T>
struct FillFunctor {
    T* data;
    T value;

    __device__ void operator()(std::size_t index) const { data[index] = value; }
};

}  // namespace PTL::detail

namespace PTL::gpu {

/// Calls `fn(i)` on the calling thread's device for each `i` in [0, `count`), in any order.
///
/// `fn` is a device lambda, which needs nvcc's `--extended-lambda`, or an object with a
/// `__device__` call operator. The device receives a bytewise copy of it, and the original lives
/// until the item is complete. Small items with the same type of `fn` and the same `name` are fused
/// into one launch. For `name` and `after`, see `submit`.
///
/// \code
/// const auto scale = [=] __device__(std::size_t i) { data[i] *= 2; };
/// PTL::Future<void> scaled = PTL::gpu::for_each("scale", count, scale, uploaded);
/// \endcode
template <class Fn, class... Dependencies>
Future<void> for_each(std::string_view name, std::size_t count, Fn fn,
                      const Dependencies&... after) {
    using Call = detail::ForEachCall<Fn>;
    return detail::submit_fused_call<void>(name, detail::fused_kernel_descriptor<Call>, count,
                                           Call{std::move(fn)},
                                           detail::list_dependencies(after...));
}

/// Calls `fn(i)` for each `i` in [0, `count`), as a work item with the name "for_each".
template <class Fn, class... Dependencies>
Future<void> for_each(std::size_t count, Fn fn, const Dependencies&... after) {
    return gpu::for_each("for_each", count, std::move(fn), after...);
}

/// Sets the `count` elements at `data` to `value`, with a `for_each` on the calling thread's
/// device. For `after`, see `submit`.
template <class T, class... Dependencies>
Future<void> fill(T* data, std::size_t count, const std::remove_cv_t<T>& value,
                  const Dependencies&... after) {
    return gpu::for_each("fill", count, detail::FillFunctor<T>{data, value}, after...);
}

}  // namespace PTL::gpu
