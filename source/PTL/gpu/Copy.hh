/// \file
/// Asynchronous copies between host memory and device memory.
#pragma once

#include "PTL/detail/gpu/GpuWorkItem.hh"
#include "PTL/gpu/Error.hh"

namespace PTL::detail {

/// The type-erased implementation of `gpu::copy`.
PTL_API Future<void> copy_elements(void* destination, const void* source, std::size_t count,
                                   std::size_t element_bytes, FutureStateVector dependencies);

}  // namespace PTL::detail

namespace PTL::gpu {

/// Copies `count` elements from `source` to `destination`. Each may be host memory or the memory of
/// any device, and must stay valid until the returned future is ready. For `after`, see `submit`.
///
/// Throws `Error` if a pointer is null, if the ranges overlap, or if a range extends past the end
/// of a device allocation.
///
/// \code
/// auto uploaded = PTL::gpu::copy(buffer.data(), values.data(), values.size());
/// PTL::gpu::copy(result.data(), buffer.data(), values.size(), uploaded).get();
/// \endcode
template <class T, class... Dependencies>
Future<void> copy(T* destination, const T* source, std::size_t count,
                  const Dependencies&... after) {
    static_assert(std::is_trivially_copyable_v<T>,
                  "the element type of gpu::copy must be trivially copyable");
    return detail::copy_elements(destination, source, count, sizeof(T),
                                 detail::list_dependencies(after...));
}

}  // namespace PTL::gpu
