/* ptl_take_cuda_error() returns cudaGetLastError() of the calling module, or 0 if that module does
 * not link a CUDA runtime. The library cannot make this call for the application: the runtime is
 * usually linked statically, and each copy has its own last error. This header is C99. */
#ifndef PTL_DETAIL_LAST_ERROR_H
#define PTL_DETAIL_LAST_ERROR_H

/* NOLINTBEGIN(modernize-*): this is C. */
#ifdef _WIN32

/* Windows has no weak references. The library is always static there, so it shares the caller's
 * runtime and defines this function itself. */
#ifdef __cplusplus
extern "C" {
#endif
int ptl_take_cuda_error(void);
#ifdef __cplusplus
}
#endif

#else

static int ptl_weak_last_error(void) __attribute__((weakref("cudaGetLastError")));

static inline int ptl_take_cuda_error(void) {
    return ptl_weak_last_error ? ptl_weak_last_error() : 0;
}

#endif
/* NOLINTEND(modernize-*) */

#endif
