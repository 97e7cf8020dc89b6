/// \file
/// Makes a kernel of the application a requirement of device selection. This header needs nvcc.
#pragma once

#include "PTL/gpu/Selection.hh"

#include <cuda_runtime.h>

namespace PTL::gpu {

/// Returns a value for `Requirements::kernel`, with which selection accepts only devices that
/// `kernel` was compiled for. One kernel is usually enough, because an application compiles all of
/// its kernels for the same architectures.
///
/// \code
/// PTL::gpu::Requirements requirements;
/// requirements.kernel = PTL::gpu::image_of(my_kernel);
/// \endcode
template <class... Parameters>
KernelImage image_of(void (*kernel)(Parameters...)) noexcept {
    // The caller compiles the loader, because only its copy of the CUDA runtime has the kernel.
    return {reinterpret_cast<const void*>(kernel), [](const void* function) noexcept -> int {
                cudaFuncAttributes attributes{};
                const cudaError_t status = cudaFuncGetAttributes(&attributes, function);
                // Clear the error, or the application would attribute it to its own next call.
                if (status != cudaSuccess) cudaGetLastError();
                return status;
            }};
}

}  // namespace PTL::gpu
