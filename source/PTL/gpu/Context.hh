/// \file
/// The parameter of a `submit` callable or of a GPU graph node.
#pragma once

#include "PTL/gpu/Error.hh"
#include "PTL/gpu/Handles.hh"

#include <cstddef>
#include <type_traits>
#include <typeinfo>

namespace PTL::gpu {

/// Provides the stream, scratch memory and per-stream resources of a work item. It is valid only
/// while the item's callable runs.
class PTL_API Context {
public:
    Context(const Context&) = delete;             ///< Not copyable.
    Context& operator=(const Context&) = delete;  ///< Not assignable.

    /// Returns the item's device, which is the calling thread's device while the callable runs.
    int device() const noexcept { return device_; }

    /// Returns the stream to launch on. Other items share it, so do not destroy or capture it.
    cudaStream_t stream() const noexcept { return stream_; }

    /// Allocates `count` uninitialized elements of device memory for the work that the callable
    /// launches on `stream()`. Later items reuse the memory after that work. Throws `Error` if
    /// there is not enough memory.
    template <class T>
    T* scratch(std::size_t count) {
        static_assert(std::is_trivially_copyable_v<T>,
                      "the element type of scratch memory must be trivially copyable");
        return static_cast<T*>(allocate_scratch(count, sizeof(T)));
    }

    /// Returns the stream's instance of `T`, which is constructed as `T(stream())` on first use and
    /// never destroyed. The calling thread has exclusive access to it until the callable returns.
    ///
    /// \code
    /// struct Blas {
    ///     explicit Blas(cudaStream_t stream) {
    ///         cublasCreate(&handle);
    ///         cublasSetStream(handle, stream);
    ///     }
    ///     cublasHandle_t handle;
    /// };
    /// cublasSscal(context.resource<Blas>().handle, count, &factor, data, 1);
    /// \endcode
    template <class T>
    T& resource() {
        const auto create = [](cudaStream_t stream) -> void* { return new T(stream); };
        return *static_cast<T*>(get_or_create_resource(typeid(T), create));
    }

protected:
    /// Only the library creates contexts.
    Context(int device, cudaStream_t stream) noexcept : device_(device), stream_(stream) {}
    /// Only the library destroys contexts.
    ~Context() = default;

private:
    virtual void* allocate_scratch(std::size_t count, std::size_t element_bytes) = 0;
    virtual void* get_or_create_resource(const std::type_info& type,
                                         void* (*create)(cudaStream_t)) = 0;

    int device_;
    cudaStream_t stream_;
};

}  // namespace PTL::gpu
