// `ptl_take_cuda_error` for a Windows build that links a CUDA runtime.

#include "PTL/detail/gpu/LastError.h"

extern "C" int cudaGetLastError();  // NOLINT(readability-identifier-naming)

int ptl_take_cuda_error() {
    return cudaGetLastError();
}
