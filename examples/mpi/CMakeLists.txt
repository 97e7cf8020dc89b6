# Builds alone against an installed PTL: cmake -S . -B build -DCMAKE_PREFIX_PATH=<prefix>
cmake_minimum_required(VERSION 4.4)
project(PTLMpiExample LANGUAGES CXX)

set(CMAKE_CXX_STANDARD 23)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)

if(NOT TARGET PTL::gpu)
    find_package(PTL 4 REQUIRED)
endif()
set(MPI_CXX_SKIP_MPICXX ON)
find_package(MPI REQUIRED COMPONENTS CXX)

add_executable(mpi_sum mpi_sum.cc)
target_link_libraries(mpi_sum PRIVATE PTL::gpu MPI::MPI_CXX)
