# The GPU module on simulated devices, in place of PTL::gpu.
ptl_add_test_library(simulated-gpu STATIC
    SimulatedBackend.cc
    SimulatedKernels.cc
    SimulatedMachine.cc
    $<TARGET_OBJECTS:ptl-gpu-logic>)
if(WIN32)
    target_sources(simulated-gpu PRIVATE
        ${PROJECT_SOURCE_DIR}/source/gpu/backend/cuda/windows/LastError.cc)
endif()

if(ptl_os STREQUAL "linux")
    # dlopen finds it before the real library, because a test that links it has already loaded it.
    add_library(fake-nvml SHARED FakeNvml.cc)
    target_include_directories(fake-nvml PRIVATE ${PROJECT_SOURCE_DIR})
    set_target_properties(fake-nvml PROPERTIES OUTPUT_NAME nvidia-ml SOVERSION 1)
    ptl_enable_warnings(fake-nvml)
endif()

if(PTL_USE_CUDA)
    ptl_add_test_library(cuda-kernels OBJECT CudaKernels.cu)
    target_link_libraries(cuda-kernels PRIVATE PTL::gpu)
endif()
