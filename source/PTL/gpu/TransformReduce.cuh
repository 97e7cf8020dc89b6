/// \file
/// General reductions on a device. This header needs nvcc.
#pragma once

#include "PTL/detail/gpu/Reduce.cuh"
#include "PTL/gpu/Error.hh"

namespace PTL::detail {

/// The `Call` of `fused_kernel` that implements `gpu::transform_reduce`.
template <class T, class Map, class Combine>
struct TransformReduceCall {
    static constexpr std::size_t result_bytes = sizeof(T);
    static constexpr int min_blocks_per_multiprocessor = 0;

    T identity;
    Map map;
    Combine combine;

    __device__ void run_block(const BlockAssignment& assignment) const {
        const auto map_index = [this](std::size_t index) -> T {
            return invoke_const_or_copy(map, index);
        };
        const auto combine_values = [this](const T& left, const T& right) -> T {
            return invoke_const_or_copy(combine, left, right);
        };
        const T thread_result =
            reduce_thread_indices(assignment, identity, map_index, combine_values);
        reduce_across_blocks(assignment, thread_result, identity, combine_values);
    }
};

}  // namespace PTL::detail

namespace PTL::gpu {

/// Reduces `map(i)` for all `i` in [0, `count`) with `combine`, on the calling thread's device.
///
/// `combine` must be associative and commutative, and `identity` must be its identity element. The
/// order of the reduction depends only on `count`, so the result is bitwise identical in every run,
/// whether or not the item is fused. `map` and `combine` have the same requirements as the `fn` of
/// `for_each`. For `name` and `after`, see `submit`.
///
/// \code
/// PTL::Future<double> dot = PTL::gpu::transform_reduce(
///     "dot", count, 0.0, [=] __device__(std::size_t i) { return x[i] * y[i]; },
///     cuda::std::plus<>{});
/// \endcode
template <class T, class Map, class Combine, class... Dependencies>
Future<T> transform_reduce(std::string_view name, std::size_t count, T identity, Map map,
                           Combine combine, const Dependencies&... after) {
    static_assert(std::is_trivially_copyable_v<T>,
                  "the result type of gpu::transform_reduce must be trivially copyable");
    static_assert(sizeof(T) <= detail::FusedKernelParams::max_item_result_bytes,
                  "the result type of gpu::transform_reduce must not exceed 256 bytes");
    using Call = detail::TransformReduceCall<T, Map, Combine>;
    return detail::submit_fused_call<T>(name, detail::fused_kernel_descriptor<Call>, count,
                                        Call{identity, std::move(map), std::move(combine)},
                                        detail::list_dependencies(after...));
}

/// Reduces `map(i)` for all `i` in [0, `count`), as a work item with the name "transform_reduce".
template <class T, class Map, class Combine, class... Dependencies>
Future<T> transform_reduce(std::size_t count, T identity, Map map, Combine combine,
                           const Dependencies&... after) {
    return gpu::transform_reduce("transform_reduce", count, identity, std::move(map),
                                 std::move(combine), after...);
}

}  // namespace PTL::gpu
