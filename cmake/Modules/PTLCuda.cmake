# Enables the CUDA language.

include(${CMAKE_CURRENT_LIST_DIR}/PTLCudaHostCompiler.cmake)

if(NOT CMAKE_CUDA_COMPILER AND DEFINED ENV{CUDACXX})
    set(CMAKE_CUDA_COMPILER $ENV{CUDACXX})
elseif(NOT CMAKE_CUDA_COMPILER)
    set(CMAKE_CUDA_COMPILER ${CUDAToolkit_NVCC_EXECUTABLE})
endif()
ptl_select_cuda_host_compiler(${CMAKE_CUDA_COMPILER} FATAL_ERROR)

if(NOT DEFINED CMAKE_CUDA_ARCHITECTURES AND NOT DEFINED ENV{CUDAARCHS})
    # Machine code for Turing to Hopper; the driver compiles Hopper's PTX for later devices.
    set(CMAKE_CUDA_ARCHITECTURES 75-real 80-real 90)
endif()
enable_language(CUDA)

# Targets that mix C++ and CUDA must link the C++ compiler's runtime libraries, and not the older
# ones in the host compiler's own directory.
list(FILTER CMAKE_CUDA_IMPLICIT_LINK_DIRECTORIES EXCLUDE REGEX "/lib/gcc/")
