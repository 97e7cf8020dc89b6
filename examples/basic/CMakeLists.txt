# Builds alone against an installed PTL: cmake -S . -B build -DCMAKE_PREFIX_PATH=<prefix>
cmake_minimum_required(VERSION 4.4)
project(PTLBasicExamples LANGUAGES CXX)

set(CMAKE_CXX_STANDARD 23)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)

if(NOT TARGET PTL::ptl)
    find_package(PTL 4 REQUIRED)
endif()

foreach(example algorithms futures graphs groups pipeline)
    add_executable(${example} ${example}.cc)
    target_link_libraries(${example} PRIVATE PTL::ptl)
endforeach()
