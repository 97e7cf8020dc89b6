# The build's options, and the CUDA language where it is wanted.

set(ptl_toolkit_found OFF)
if(PROJECT_IS_TOP_LEVEL)
    if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
        set(CMAKE_BUILD_TYPE Release CACHE STRING "The type of build" FORCE)
    endif()
    set(CMAKE_CXX_STANDARD 17 CACHE STRING "The C++ standard")
    set(CMAKE_CXX_EXTENSIONS OFF)

    if(NOT DEFINED PTL_USE_CUDA)
        find_package(CUDAToolkit 12.0 QUIET)
        set(ptl_toolkit_found ${CUDAToolkit_FOUND})
    endif()
endif()

option(PTL_USE_CUDA "Build the GPU module on CUDA; without it, it finds no devices" ${ptl_toolkit_found})
option(PTL_USE_NVTX "Emit NVTX ranges, with the CUDA Toolkit's headers" ${PTL_USE_CUDA})
option(PTL_BUILD_TESTS "Build the tests; needs GoogleTest" ${PROJECT_IS_TOP_LEVEL})
option(PTL_BUILD_EXAMPLES "Build the examples; needs CLI11" ${PROJECT_IS_TOP_LEVEL})
option(PTL_BUILD_BENCHMARKS "Build the benchmarks; needs their peers" OFF)
option(PTL_WARNINGS_AS_ERRORS "Fail on a warning in PTL's own targets" OFF)

if(PTL_USE_CUDA OR PTL_USE_NVTX)
    find_package(CUDAToolkit 12.0 REQUIRED)
endif()

if(PTL_USE_CUDA)
    if(NOT CMAKE_CUDA_COMPILER)
        set(CMAKE_CUDA_COMPILER ${CUDAToolkit_NVCC_EXECUTABLE})
    endif()
    if(NOT DEFINED CMAKE_CUDA_ARCHITECTURES AND NOT DEFINED ENV{CUDAARCHS})
        # Machine code for Turing to Hopper; the driver compiles Hopper's PTX for later devices.
        set(CMAKE_CUDA_ARCHITECTURES 75-real 80-real 90)
    endif()
    set(CMAKE_CUDA_STANDARD 17)
    enable_language(CUDA)
endif()
