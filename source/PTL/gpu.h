/** \file
 * The C99 interface of the GPU module. It needs no CUDA header. No function throws: the return
 * value indicates a failure, and ptl_last_error() returns its message.
 *
 * \code
 * double total = 0;
 * if (ptl_sum_float(data, count, &total) != PTL_SUCCESS) fprintf(stderr, "%s\n", ptl_last_error());
 * \endcode
 */
#ifndef PTL_GPU_H
#define PTL_GPU_H

#include "PTL/detail/gpu/LastError.h"

/* NOLINTBEGIN(modernize-*, bugprone-macro-parentheses): this is C. */
#include <stddef.h>
#include <stdint.h>

/** \def PTL_C_API
 * Exports a function of the C interface from the shared library. */
#ifdef _WIN32
#define PTL_C_API
#else
#define PTL_C_API __attribute__((visibility("default")))
#endif

#ifdef __cplusplus
extern "C" {
#endif

/** Prints the attributes of every device to standard output, or the reason why there is none. */
PTL_C_API void cuda_device_query(void);

/** Returns the number of visible devices: 0 without a GPU, without a driver, or in a build without
 * CUDA. */
PTL_C_API int cuda_device_count(void);

/** Binds the calling thread to the device `index % cuda_device_count()`, and returns its ordinal.
 * Returns -1 if there is no device, if the device cannot be used, or if `index` is negative. */
PTL_C_API int cuda_set_device(int index);

/** Returns the number of multiprocessors of the calling thread's device, or 0 without a device. */
PTL_C_API int cuda_multi_processor_count(void);

/** Returns the maximum block size of the calling thread's device, or 0 without a device. */
PTL_C_API int cuda_max_threads_per_block(void);

/** Returns the warp size of the calling thread's device, or 0 without a device. */
PTL_C_API int cuda_warp_size(void);

/** Returns the shared memory per block of the calling thread's device in bytes, or 0 without a
 * device. */
PTL_C_API int cuda_shared_memory_per_block(void);

/** The status codes of the `ptl_sum_` functions. */
enum {
    PTL_SUCCESS = 0, /**< The call succeeded. */
    PTL_FAILURE = -1 /**< The call failed, and ptl_last_error() has the reason. */
};

/** Sums the `count` elements at `data` into `*total`, and blocks until the sum is complete. Device
 * memory is summed on its device, and host memory on a thread pool. Returns `PTL_SUCCESS`, or
 * `PTL_FAILURE` with `*total` unchanged. */
PTL_C_API int ptl_sum_float(const float* data, size_t count, double* total);

/** Sums `double` elements. See ptl_sum_float() for the parameters and the return value. */
PTL_C_API int ptl_sum_double(const double* data, size_t count, double* total);

/** Sums 32-bit integers in 64 bits. See ptl_sum_float() for the parameters and the return value. */
PTL_C_API int ptl_sum_int32(const int32_t* data, size_t count, int64_t* total);

/** Sums 64-bit integers, and wraps on overflow. See ptl_sum_float() for the parameters and the
 * return value. */
PTL_C_API int ptl_sum_int64(const int64_t* data, size_t count, int64_t* total);

/** Returns the message of the calling thread's most recent failure, or an empty string if there has
 * been none. The thread's next failure overwrites it. */
PTL_C_API const char* ptl_last_error(void);

/** Attaches to an NVTX profiler now. Otherwise the first range does, and includes that delay. */
PTL_C_API void init_nvtx(void);

/** Implements #NVTX_RANGE_PUSH. Use the macro instead. */
PTL_C_API void ptl_push_range(const void* attributes);

/** Implements #NVTX_RANGE_POP. Use the macro instead. */
PTL_C_API void ptl_pop_range(void);

/** Implements #CUDA_CHECK_LAST_ERROR. Use the macro instead. */
PTL_C_API int ptl_check_cuda_status(int status, const char* file, int line);

#ifdef __cplusplus
}
#endif

/** \def NVTX_RANGE_PUSH
 * Opens a range in the NVTX domain "PTL". `attributes` points to an `nvtxEventAttributes_t`. In a
 * build without NVTX, the macro does nothing and discards its argument. */
/** \def NVTX_RANGE_POP
 * Closes the calling thread's innermost range, without synchronizing `stream`. In a build without
 * NVTX, the macro does nothing and discards its argument. */
#ifdef PTL_USE_NVTX
#define NVTX_RANGE_PUSH(attributes) ptl_push_range(attributes)
#define NVTX_RANGE_POP(stream) ((void)(stream), ptl_pop_range())
#else
#define NVTX_RANGE_PUSH(attributes) ((void)0)
#define NVTX_RANGE_POP(stream) ((void)0)
#endif

/** Calls `cudaGetLastError`, in every build type, and evaluates to its result. An error is also
 * stored for ptl_last_error(), with the file and line, and is passed to the failure handler, which
 * prints it by default. */
#define CUDA_CHECK_LAST_ERROR() ptl_check_cuda_status(ptl_take_cuda_error(), __FILE__, __LINE__)
/* NOLINTEND(modernize-*, bugprone-macro-parentheses) */

#endif
