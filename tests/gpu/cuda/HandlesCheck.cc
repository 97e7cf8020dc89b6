// Checks that the declarations in <PTL/gpu/Handles.hh> match those of NVIDIA's headers. The build
// compiles this file twice, once for each include order.

#ifdef PTL_TEST_HANDLES_FIRST
#include <PTL/gpu/Handles.hh>
#endif

#if __has_include(<cuda_runtime_api.h>)
#include <cuda_runtime_api.h>
#endif
#if __has_include(<cublasLt.h>)
#include <cublasLt.h>
#include <cublas_v2.h>
#endif
#if __has_include(<cudnn.h>)
#include <cudnn.h>
#endif
#if __has_include(<cusolverSp.h>)
#include <cusolverDn.h>
#include <cusolverSp.h>
#include <cusparse.h>
#endif
#if __has_include(<nccl.h>)
#include <nccl.h>
#endif

#ifndef PTL_TEST_HANDLES_FIRST
#include <PTL/gpu/Handles.hh>
#endif
