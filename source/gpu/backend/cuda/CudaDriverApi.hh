#pragma once

#include "os/DynamicLibrary.hh"

#include <cuda.h>

#include <cstddef>

namespace PTL::detail {

/// The functions of the CUDA driver API that the backend uses. They are loaded at run time, so that
/// an application starts on a machine without a driver. There, every pointer is null.
struct CudaDriverApi {
    static const CudaDriverApi& get_instance() noexcept {
        static const CudaDriverApi api;
        return api;
    }

    template <class Function>
    static Function* load_function(const char* name) {
        return os::load_function<Function>(os::is_windows ? "nvcuda.dll" : "libcuda.so.1", name);
    }

    // The runtime API has no equivalents that neither initialize CUDA nor create a context.
    decltype(&cuPointerGetAttributes) get_pointer_attributes =
        load_function<decltype(cuPointerGetAttributes)>("cuPointerGetAttributes");
    decltype(&cuCtxGetCurrent) get_current_context =
        load_function<decltype(cuCtxGetCurrent)>("cuCtxGetCurrent");
    decltype(&cuCtxSetCurrent) set_current_context =
        load_function<decltype(cuCtxSetCurrent)>("cuCtxSetCurrent");
    decltype(&cuDeviceGet) get_device = load_function<decltype(cuDeviceGet)>("cuDeviceGet");
    decltype(&cuDevicePrimaryCtxGetState) get_primary_context_state =
        load_function<decltype(cuDevicePrimaryCtxGetState)>("cuDevicePrimaryCtxGetState");

    // The equivalents in the runtime API have different signatures in CUDA 12 and 13.
    using GetCaptureInfo = CUresult(CUstream, CUstreamCaptureStatus*, cuuint64_t*, CUgraph*,
                                    const CUgraphNode**, std::size_t*);
    using UpdateCaptureDependencies = CUresult(CUstream, CUgraphNode*, std::size_t, unsigned);
    GetCaptureInfo* get_capture_info = load_function<GetCaptureInfo>("cuStreamGetCaptureInfo_v2");
    UpdateCaptureDependencies* update_capture_dependencies =
        load_function<UpdateCaptureDependencies>("cuStreamUpdateCaptureDependencies");
};

}  // namespace PTL::detail
