# Install rules, and the files that find_package(PTL) and pkg-config read.

include(CMakePackageConfigHelpers)

set(ptl_targets ptl-default-ptl ptl-default-gpu)
foreach(target ptl-shared ptl-static ptl-gpu-shared ptl-gpu-static)
    if(TARGET ${target})
        list(APPEND ptl_targets ${target})
    endif()
endforeach()

# A parent's own package may refer to these targets, from its build tree too.
install(TARGETS ${ptl_targets} EXPORT PTLTargets)
export(EXPORT PTLTargets NAMESPACE PTL:: FILE ${PROJECT_BINARY_DIR}/PTLTargets.cmake)

configure_package_config_file(cmake/PTLConfig.cmake.in ${PROJECT_BINARY_DIR}/PTLConfig.cmake
    INSTALL_DESTINATION ${PTL_INSTALL_CMAKEDIR})
write_basic_package_version_file(${PROJECT_BINARY_DIR}/PTLConfigVersion.cmake
    COMPATIBILITY AnyNewerVersion)
configure_file(cmake/Modules/PTLCudaHostCompiler.cmake . COPYONLY)

if(PTL_INSTALL_HEADERS)
    install(TARGETS ptl-headers FILE_SET HEADERS DESTINATION ${PTL_INSTALL_INCLUDEDIR})
    install(FILES LICENSE DESTINATION ${CMAKE_INSTALL_DATAROOTDIR}/doc/ptl)
endif()

if(PTL_INSTALL_CONFIG)
    install(EXPORT PTLTargets NAMESPACE PTL:: DESTINATION ${PTL_INSTALL_CMAKEDIR})
    install(FILES ${PROJECT_BINARY_DIR}/PTLConfig.cmake ${PROJECT_BINARY_DIR}/PTLConfigVersion.cmake
        cmake/Modules/PTLCudaHostCompiler.cmake
        DESTINATION ${PTL_INSTALL_CMAKEDIR})

    # Paths start from the .pc file, so that the installed tree can be moved.
    cmake_path(ABSOLUTE_PATH PTL_INSTALL_INCLUDEDIR BASE_DIRECTORY ${CMAKE_INSTALL_PREFIX}
        OUTPUT_VARIABLE pc_includedir)
    cmake_path(ABSOLUTE_PATH CMAKE_INSTALL_LIBDIR BASE_DIRECTORY ${CMAKE_INSTALL_PREFIX}
        OUTPUT_VARIABLE pc_libdir)
    cmake_path(RELATIVE_PATH pc_includedir BASE_DIRECTORY ${pc_libdir}/pkgconfig)
    list(TRANSFORM ptl_os_libraries PREPEND -l OUTPUT_VARIABLE pc_core_dependencies)
    string(JOIN " " pc_core_dependencies ${pc_core_dependencies} ${ptl_os_link_options})
    if(PTL_USE_HWLOC)
        string(APPEND pc_core_dependencies " -lhwloc")
    endif()
    if(PTL_USE_TBB)
        string(APPEND pc_core_dependencies " -ltbb")
    endif()
    if(PTL_USE_CUDA)
        set(pc_gpu_dependencies "-L${CUDAToolkit_LIBRARY_DIR} -lcudart_static -lrt")
    endif()
    if(PTL_USE_NVTX)
        set(pc_gpu_definitions -DPTL_USE_NVTX)
    endif()
    if(TARGET ptl-shared)
        set(pc_definitions -DPTL_SHARED)
        set(pc_before_dependencies "\nLibs.private:")
    endif()
    foreach(name ptl ptl-gpu)
        configure_file(cmake/${name}.pc.in ${name}.pc @ONLY)
        install(FILES ${PROJECT_BINARY_DIR}/${name}.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
    endforeach()
endif()

if(PROJECT_IS_TOP_LEVEL)
    set(CPACK_GENERATOR DEB TGZ)
    set(CPACK_PACKAGE_NAME ptl)
    set(CPACK_PACKAGE_CONTACT "The PTL authors")
    set(CPACK_STRIP_FILES ON)
    set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
    set(CPACK_DEBIAN_PACKAGE_SECTION libdevel)
    set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
    set(CPACK_DEBIAN_PACKAGE_CONFLICTS libptl-dev)  # It has headers of the same names.
    include(CPack)
endif()
