# Support for projects that embed the original PTL and replace its directory with this one.

# TomoPy overwrites CMAKE_CXX_COMPILE_FEATURES with a list that ends at C++11. CMake reads that list
# here and in the directory of each target that links PTL. PTL's own sources need no entry, because
# CMAKE_CXX_STANDARD selects their standard.
if(NOT PROJECT_IS_TOP_LEVEL AND NOT cxx_std_17 IN_LIST CMAKE_CXX_COMPILE_FEATURES)
    list(APPEND CMAKE_CXX_COMPILE_FEATURES ${CMAKE_CXX17_COMPILE_FEATURES})
    set(CMAKE_CXX_COMPILE_FEATURES ${CMAKE_CXX_COMPILE_FEATURES} PARENT_SCOPE)
endif()

# geant4-config and Geant4's makefiles link a built-in PTL as -lG4ptl.
set(ptl_core_name ptl)
if(Geant4_SOURCE_DIR AND PTL_SOURCE_DIR STREQUAL "${Geant4_SOURCE_DIR}/source/externals/ptl")
    set(ptl_core_name G4ptl)
    set_property(GLOBAL APPEND PROPERTY GEANT4_BUILDTREE_INCLUDE_DIRS ${ptl_build_include_directory})
endif()
