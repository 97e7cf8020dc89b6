target_sources(ptl-gpu-logic PRIVATE BackendAccessGuard.cc cuda/Nvml.cc)

if(PTL_USE_CUDA)
    target_sources(ptl-gpu-backend PRIVATE cuda/CudaBackend.cc cuda/CudaSum.cu)
    target_link_libraries(ptl-gpu-backend PRIVATE CUDA::toolkit)
else()
    target_sources(ptl-gpu-backend PRIVATE BackendStub.cc)
endif()

if(WIN32 AND PTL_USE_CUDA)
    target_sources(ptl-gpu-backend PRIVATE cuda/windows/LastError.cc)
elseif(WIN32)
    target_sources(ptl-gpu-backend PRIVATE cuda/windows/LastErrorStub.cc)
endif()
