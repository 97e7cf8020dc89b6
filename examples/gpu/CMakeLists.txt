# Builds alone against an installed PTL: cmake -S . -B build -DCMAKE_PREFIX_PATH=<prefix>
cmake_minimum_required(VERSION 4.4)
project(PTLGpuExamples LANGUAGES CXX)

set(CMAKE_CXX_STANDARD 23)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)

if(NOT TARGET PTL::gpu)
    find_package(PTL 4 REQUIRED)
endif()
find_package(CLI11 REQUIRED)

add_executable(gpu_tasking gpu_tasking.cc Values.cc)
target_link_libraries(gpu_tasking PRIVATE PTL::gpu CLI11::CLI11)

# PTL's package has already searched for the CUDA Toolkit.
set(compiles_cuda OFF)
if((PTL_USE_CUDA OR PTL_CUDA_FOUND) AND TARGET CUDA::cudart_static)
    set(compiles_cuda ON)
    if(NOT CMAKE_CUDA_COMPILER)
        set(CMAKE_CUDA_COMPILER ${CUDAToolkit_NVCC_EXECUTABLE})
    endif()
    set(CMAKE_CUDA_STANDARD 20)
    enable_language(CUDA)
endif()

if(compiles_cuda AND TARGET CUDA::cublas)
    add_executable(gpu_libraries gpu_libraries.cu)
    target_link_libraries(gpu_libraries PRIVATE PTL::gpu CUDA::cublas)
endif()

find_package(PNG 1.6 QUIET)
if(PNG_FOUND AND UNIX)
    add_subdirectory(tomography)
else()
    message(STATUS "Skipping the tomography example, which needs libpng and a POSIX system")
endif()
