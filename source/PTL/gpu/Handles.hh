/// \file
/// Forward declarations of the handle types of CUDA and its libraries, for code that only passes
/// handles on. NVIDIA's headers may be included before or after this one.
#pragma once

// NOLINTBEGIN(readability-identifier-naming)
using cudaStream_t = struct CUstream_st*;              ///< A CUDA stream.
using cudaEvent_t = struct CUevent_st*;                ///< A CUDA event.
using cublasHandle_t = struct cublasContext*;          ///< A cuBLAS context.
using cublasLtHandle_t = struct cublasLtContext*;      ///< A cuBLASLt context.
using cudnnHandle_t = struct cudnnContext*;            ///< A cuDNN context.
using cusolverDnHandle_t = struct cusolverDnContext*;  ///< A dense cuSOLVER context.
using cusolverSpHandle_t = struct cusolverSpContext*;  ///< A sparse cuSOLVER context.
using cusparseHandle_t = struct cusparseContext*;      ///< A cuSPARSE context.
using ncclComm_t = struct ncclComm*;                   ///< An NCCL communicator.
// NOLINTEND(readability-identifier-naming)
