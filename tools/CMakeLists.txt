find_package(CLI11 REQUIRED)
find_package(nlohmann_json 3.9 REQUIRED)

# ptl-info calls internal functions, so it links the static libraries.
add_executable(ptl-info ptl-info.cc SystemInfo.cc)
target_link_libraries(ptl-info PRIVATE ptl-gpu-internal CLI11::CLI11 nlohmann_json::nlohmann_json)
ptl_enable_warnings(ptl-info)

if(PTL_USE_CUDA)
    list(JOIN CMAKE_CUDA_ARCHITECTURES " " architectures)
    set(cuda "${CUDAToolkit_VERSION} for ${architectures}")
endif()
target_compile_definitions(ptl-info PRIVATE
    PTL_INFO_VERSION="${PROJECT_VERSION}"
    PTL_INFO_COMPILER="${CMAKE_CXX_COMPILER_ID} ${CMAKE_CXX_COMPILER_VERSION}"
    PTL_INFO_TYPE="$<CONFIG>"
    PTL_INFO_CUDA="${cuda}"
    PTL_INFO_NVTX="$<$<BOOL:${PTL_USE_NVTX}>:3>"
    PTL_INFO_HWLOC="$<$<BOOL:${PTL_USE_HWLOC}>:${ptl_hwloc_VERSION}>"
    PTL_INFO_TBB="$<$<BOOL:${PTL_USE_TBB}>:${TBB_VERSION}>")

cmake_path(ABSOLUTE_PATH CMAKE_INSTALL_BINDIR BASE_DIRECTORY ${CMAKE_INSTALL_PREFIX} OUTPUT_VARIABLE bin)
cmake_path(ABSOLUTE_PATH CMAKE_INSTALL_LIBDIR BASE_DIRECTORY ${CMAKE_INSTALL_PREFIX} OUTPUT_VARIABLE lib)
cmake_path(RELATIVE_PATH lib BASE_DIRECTORY ${bin})
set_target_properties(ptl-info PROPERTIES INSTALL_RPATH $ORIGIN/${lib})
install(TARGETS ptl-info)
