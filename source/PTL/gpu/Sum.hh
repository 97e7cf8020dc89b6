/// \file
/// Sums an array in device or host memory. This header does not need nvcc.
#pragma once

#include "PTL/detail/gpu/GpuWorkItem.hh"
#include "PTL/gpu/Error.hh"

#include <cstdint>

namespace PTL::gpu {

/// The accumulator and result type of `sum` for elements of type `T`: `double` for floating-point
/// types, and otherwise the 64-bit integer type with the signedness of `T`.
template <class T>
using Wide =
    std::conditional_t<std::is_floating_point_v<T>, double,
                       std::conditional_t<std::is_signed_v<T>, std::int64_t, std::uint64_t>>;

}  // namespace PTL::gpu

namespace PTL::detail {

/// Implements `gpu::sum`. The library instantiates it for `float`, `double`, and the signed and
/// unsigned `int`, `long` and `long long`. `Result` is always `gpu::Wide<T>`, but it is a separate
/// parameter because GCC and Clang mangle that alias differently.
template <class Result, class T>
PTL_API Future<Result> sum_elements(const T* data, std::size_t count,
                                    FutureStateVector dependencies);

}  // namespace PTL::detail

namespace PTL::gpu {

/// Sums the `count` elements at `data`: on the device that owns them, or on a thread pool if they
/// are in host memory. Integer sums wrap at 64 bits. The result does not depend on the number of
/// threads. `data` must stay valid until the returned future is ready. For `after`, see `submit`.
///
/// Throws `Error` if `data` is null or misaligned, or if the range extends past the end of a device
/// allocation.
///
/// \code
/// const double total = PTL::gpu::sum(buffer.data(), buffer.size(), uploaded).get();
/// \endcode
template <class T, class... Dependencies>
Future<Wide<T>> sum(const T* data, std::size_t count, const Dependencies&... after) {
    static_assert(std::is_same_v<T, float> || std::is_same_v<T, double> ||
                      (std::is_integral_v<T> && sizeof(T) >= 4 && sizeof(T) <= 8),
                  "gpu::sum supports float, double, and 32-bit and 64-bit integers; use "
                  "gpu::transform_reduce for other types");
    return detail::sum_elements<Wide<T>>(data, count, detail::list_dependencies(after...));
}

}  // namespace PTL::gpu
