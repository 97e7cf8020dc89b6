// The device code of `gpu::sum`, which nvcc compiles separately from the rest of the CUDA backend.
#pragma once

#include "gpu/backend/Backend.hh"

namespace PTL::detail {

/// Implements `Backend::get_sum_kernel`.
const FusedKernelDescriptor& get_cuda_sum_kernel(ElementType element_type) noexcept;

/// Implements `Backend::get_library_kernel_image`.
gpu::KernelImage get_cuda_sum_image() noexcept;

}  // namespace PTL::detail
