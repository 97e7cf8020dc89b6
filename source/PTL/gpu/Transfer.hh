/// \file
/// Copies whole arrays between a `std::vector` and a `PTL::gpu::Buffer`.
#pragma once

#include "PTL/gpu/Buffer.hh"
#include "PTL/gpu/Copy.hh"

#include <vector>

namespace PTL::detail {

/// Returns `copied.then(fn)`. If that throws, waits for `copied` before it rethrows, because the
/// caller may free the host memory of the copy during unwinding.
template <class Fn>
auto attach_continuation_or_wait(Future<void>& copied, Fn&& fn) {
    try {
        return copied.then(std::forward<Fn>(fn));
    } catch (...) {
        copied.wait();
        throw;
    }
}

}  // namespace PTL::detail

namespace PTL::gpu {

/// Copies `values` into a new `Buffer` on the calling thread's device. `values` must stay valid
/// until the returned future is ready.
///
/// \code
/// PTL::gpu::Buffer<float> weights = PTL::gpu::upload(host_weights).get();
/// \endcode
template <class T, class Allocator>
Future<Buffer<T>> upload(const std::vector<T, Allocator>& values) {
    Buffer<T> buffer(values.size());
    Future<void> copied = copy(buffer.data(), values.data(), values.size());
    return detail::attach_continuation_or_wait(
        copied, [buffer = std::move(buffer)]() mutable { return std::move(buffer); });
}

/// Deleted, because `temporary` would be destroyed before the copy is complete.
template <class T, class Allocator>
void upload(const std::vector<T, Allocator>&& temporary) = delete;

/// Copies `buffer` into a new vector. For `after`, see `submit`.
///
/// \code
/// const std::vector<float> result = PTL::gpu::download(buffer, scaled).get();
/// \endcode
template <class T, class... Dependencies>
Future<std::vector<T>> download(const Buffer<T>& buffer, const Dependencies&... after) {
    const auto values = std::make_shared<std::vector<T>>(buffer.size());
    Future<void> copied = copy(values->data(), buffer.data(), buffer.size(), after...);
    return detail::attach_continuation_or_wait(copied, [values] { return std::move(*values); });
}

}  // namespace PTL::gpu
