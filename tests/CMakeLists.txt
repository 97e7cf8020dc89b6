find_package(GTest REQUIRED)
enable_language(C)
include(${PROJECT_SOURCE_DIR}/cmake/Modules/PTLTesting.cmake)

add_subdirectory(harness)

# These directories mirror source/.
foreach(directory os support host scheduler tasks pool algorithms graph ptl3 gpu profile)
    add_subdirectory(${directory})
endforeach()
add_subdirectory(stress)

if(PTL_BUILD_EXAMPLES)
    add_subdirectory(examples)
endif()
if(PTL_BUILD_TOOLS)
    add_subdirectory(tools)
endif()
if(NOT CMAKE_CROSSCOMPILING)
    add_subdirectory(docs)
    add_subdirectory(structure)
endif()
