# Builds as part of PTL, or alone against an installed PTL. scripts/benchmark.sh installs the
# baselines. The programs use only PTL's public interface, so that they can time any two versions.
cmake_minimum_required(VERSION 4.4)
project(PTLBenchmarks LANGUAGES CXX)

if(NOT TARGET PTL::ptl)
    find_package(PTL 4 REQUIRED)
endif()
find_package(benchmark REQUIRED)
find_package(CLI11 REQUIRED)
find_package(nlohmann_json 3.9 REQUIRED)
find_package(TBB REQUIRED)
find_package(Taskflow 4 REQUIRED)

set(CMAKE_CXX_STANDARD 23)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)

# Adds a target whose `type` is EXECUTABLE, STATIC or OBJECT.
function(ptl_add_benchmark_target name type)
    cmake_parse_arguments(PARSE_ARGV 2 arg "" "" "SOURCES;LIBRARIES;OPTIONS")
    if(type STREQUAL "EXECUTABLE")
        add_executable(${name} ${arg_SOURCES})
    else()
        add_library(${name} ${type} ${arg_SOURCES})
    endif()
    target_link_libraries(${name} PRIVATE ${arg_LIBRARIES})
    target_compile_options(${name} PRIVATE ${arg_OPTIONS})
    if(COMMAND ptl_enable_warnings)
        ptl_enable_warnings(${name})
    endif()
endfunction()

ptl_add_benchmark_target(bench-harness STATIC
    SOURCES harness/Benchmark.cc harness/Environment.cc harness/Memory.cc harness/Options.cc
        harness/Results.cc harness/Row.cc
    LIBRARIES CLI11::CLI11 nlohmann_json::nlohmann_json)
cmake_path(GET CMAKE_CURRENT_SOURCE_DIR PARENT_PATH repository_root)
target_include_directories(bench-harness PUBLIC ${repository_root})
target_link_libraries(bench-harness PUBLIC benchmark::benchmark)
string(REPLACE GNU GCC compiler "${CMAKE_CXX_COMPILER_ID} ${CMAKE_CXX_COMPILER_VERSION}")
set_property(SOURCE harness/Environment.cc PROPERTY COMPILE_DEFINITIONS
    BENCH_COMPILER="${compiler}" BENCH_BUILD_TYPE="$<CONFIG>" BENCH_PTL_VERSION="${PTL_VERSION}")

# Adds the program `bench-<directory>`. The baselines are a separate target without PTL's include
# path, so that they are not recompiled for another version of PTL.
function(ptl_add_cpu_benchmark directory)
    cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;BASELINES;OPTIONS")
    list(TRANSFORM arg_SOURCES PREPEND ${directory}/)
    list(TRANSFORM arg_BASELINES PREPEND ${directory}/)
    ptl_add_benchmark_target(bench-${directory}-baselines OBJECT
        SOURCES ${arg_BASELINES}
        LIBRARIES bench-harness TBB::tbb Taskflow::Taskflow
        OPTIONS -fopenmp ${arg_OPTIONS})
    ptl_add_benchmark_target(bench-${directory} EXECUTABLE
        SOURCES ${arg_SOURCES}
        LIBRARIES bench-harness bench-${directory}-baselines PTL::ptl
        OPTIONS ${arg_OPTIONS})
    target_link_options(bench-${directory} PRIVATE -fopenmp)
endfunction()

ptl_add_cpu_benchmark(tasks
    SOURCES Main.cc MatrixProduct.cc Ptl.cc
    BASELINES OpenMp.cc Taskflow.cc Tbb.cc)
# Without the alignment, the address of a tight loop can halve its speed.
ptl_add_cpu_benchmark(algorithms
    SOURCES Main.cc Ptl.cc
    BASELINES OpenMp.cc Taskflow.cc Tbb.cc
    OPTIONS -falign-loops=64)
ptl_add_cpu_benchmark(graphs
    SOURCES Main.cc Ptl.cc
    BASELINES Taskflow.cc Tbb.cc)
ptl_add_benchmark_target(bench-footprint EXECUTABLE
    SOURCES footprint/Main.cc
    LIBRARIES bench-harness PTL::ptl)

# bench-ptl3 links both this library and the original PTL, each with its own copy of the workloads.
find_path(ORIGINAL_PTL_INCLUDE_DIR PTL/Backtrace.hh REQUIRED)
find_library(ORIGINAL_PTL_LIBRARY libptl.so.2 REQUIRED)
function(ptl_add_ptl3_workloads name library_name include_directories)
    ptl_add_benchmark_target(bench-ptl3-${name} OBJECT
        SOURCES ptl3/Workloads.cc
        LIBRARIES bench-harness ${ARGN})
    set(compile "${CMAKE_CXX_COMPILER} -std=c++17 -O2 -I$<JOIN:${include_directories}, -I>")
    target_compile_definitions(bench-ptl3-${name} PRIVATE
        BENCH_LIBRARY_NAME="${library_name}"
        BENCH_ADD_BENCHMARKS=add_${name}_benchmarks
        BENCH_COMPILE_COMMAND="${compile} -include PTL/TaskGroup.hh -c -x c++ /dev/null -o /dev/null")
endfunction()
ptl_add_ptl3_workloads(ptl "PTL" $<TARGET_PROPERTY:PTL::ptl,INTERFACE_INCLUDE_DIRECTORIES> PTL::ptl)
ptl_add_ptl3_workloads(original "Original PTL" ${ORIGINAL_PTL_INCLUDE_DIR}
    ${ORIGINAL_PTL_LIBRARY} TBB::tbb)
target_include_directories(bench-ptl3-original SYSTEM PRIVATE ${ORIGINAL_PTL_INCLUDE_DIR})
ptl_add_benchmark_target(bench-ptl3 EXECUTABLE
    SOURCES ptl3/Main.cc
    LIBRARIES bench-harness bench-ptl3-ptl bench-ptl3-original)

if(PTL_USE_CUDA OR PTL_CUDA_FOUND)
    if(PROJECT_IS_TOP_LEVEL)
        include(${repository_root}/cmake/Modules/PTLCuda.cmake)
    endif()
    set(CMAKE_CUDA_STANDARD 20)

    ptl_add_benchmark_target(bench-gpu-stf OBJECT
        SOURCES gpu/StfLaunches.cc
        LIBRARIES bench-harness CUDA::cuda_driver)
    # This directory must precede the toolkit's own CCCL, which has no CUDASTF.
    find_path(CUDASTF_INCLUDE_DIR cuda/experimental/stf.cuh PATH_SUFFIXES cccl REQUIRED)
    target_include_directories(bench-gpu-stf SYSTEM BEFORE PRIVATE ${CUDASTF_INCLUDE_DIR})

    ptl_add_benchmark_target(bench-gpu-taskflow OBJECT
        SOURCES gpu/TaskflowLaunches.cc
        LIBRARIES bench-harness Taskflow::Taskflow CUDA::toolkit)

    set(tomography ${repository_root}/examples/gpu/tomography)
    ptl_add_benchmark_target(bench-gpu EXECUTABLE
        SOURCES gpu/Buffers.cc gpu/Copies.cc gpu/CounterKernel.cu gpu/Graphs.cc gpu/Launches.cc
            gpu/Loops.cu gpu/Main.cc gpu/Overlap.cu gpu/Reductions.cu gpu/Support.cc
            gpu/Tomography.cc
            ${tomography}/BlockingThreads.cu ${tomography}/DeviceStack.cu ${tomography}/Phantom.cc
        LIBRARIES bench-harness bench-gpu-stf bench-gpu-taskflow PTL::gpu CUDA::cudart_static)
endif()
