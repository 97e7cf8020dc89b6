// `ptl_take_cuda_error` for a Windows build without CUDA.

#include "PTL/detail/gpu/LastError.h"

int ptl_take_cuda_error() {
    return 0;
}
