add_subdirectory(gpu)
ptl_enable_warnings(gpu_tasking)

set(MPI_CXX_SKIP_MPICXX ON)
find_package(MPI QUIET COMPONENTS CXX)
if(MPI_FOUND)
    add_subdirectory(mpi)
    ptl_enable_warnings(mpi_sum)
endif()
