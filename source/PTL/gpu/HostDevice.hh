/// \file
/// A portable spelling of `__host__ __device__`.
#pragma once

/// \def PTL_HOST_DEVICE
/// Declares a function for both the host and the device. It expands to `__host__ __device__` under
/// a CUDA compiler, and to nothing under any other compiler.
#ifdef __CUDACC__
#define PTL_HOST_DEVICE __host__ __device__
#else
#define PTL_HOST_DEVICE
#endif
