cmake_minimum_required(VERSION 4.4)

file(STRINGS source/PTL/Version.hh ptl_version REGEX "^#define PTL_VERSION_")
list(TRANSFORM ptl_version REPLACE ".* " "")
list(JOIN ptl_version . ptl_version)

project(PTL
    VERSION ${ptl_version}
    DESCRIPTION "A C++ tasking library with GPU offload"
    LANGUAGES CXX)

include(cmake/Modules/PTLCompilers.cmake)
include(cmake/Modules/PTLOptions.cmake)
if(PTL_USE_CUDA)
    include(cmake/Modules/PTLCuda.cmake)
endif()
include(cmake/Modules/PTLPlatform.cmake)
include(cmake/Modules/PTLParents.cmake)
include(cmake/Modules/PTLWarnings.cmake)
include(cmake/Modules/PTLLibraries.cmake)

add_subdirectory(source)
if(PTL_BUILD_TOOLS)
    add_subdirectory(tools)
endif()
include(cmake/Modules/PTLInstall.cmake)

if(PTL_BUILD_TESTS)
    enable_testing()
endif()
if(PTL_BUILD_EXAMPLES)
    add_subdirectory(examples)
endif()
if(PTL_BUILD_TESTS)
    add_subdirectory(tests)
endif()
if(PTL_BUILD_BENCHMARKS)
    add_subdirectory(benchmarks)
endif()
