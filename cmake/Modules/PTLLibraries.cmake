# How the project's libraries are compiled and linked.

list(GET ptl_library_kinds 0 ptl_default_kind)

# Dependents in the same build tree get an include directory that holds only the public headers.
file(MAKE_DIRECTORY ${ptl_build_include_directory})
file(CREATE_LINK ${PROJECT_SOURCE_DIR}/source/PTL ${ptl_build_include_directory}/PTL SYMBOLIC)

# Applies the settings that all of PTL's compiled libraries have. Dependents need only C++17.
function(ptl_configure_library target)
    target_compile_features(${target} INTERFACE cxx_std_17)
    target_include_directories(${target}
        PRIVATE ${PROJECT_SOURCE_DIR}/source
        INTERFACE $<BUILD_INTERFACE:${ptl_build_include_directory}>
                  $<INSTALL_INTERFACE:${PTL_INSTALL_INCLUDEDIR}>)
    if(PTL_ENABLE_ASSERTIONS)
        target_compile_definitions(${target} PUBLIC PTL_ENABLE_ASSERTIONS)
    endif()
    target_compile_definitions(${target} PRIVATE ${ptl_os_definitions})
    if(NOT WIN32)
        target_compile_options(${target} PRIVATE $<$<COMPILE_LANGUAGE:CXX>:-fno-semantic-interposition>)
    endif()
    set_target_properties(${target} PROPERTIES
        POSITION_INDEPENDENT_CODE ON
        CXX_VISIBILITY_PRESET hidden
        CUDA_VISIBILITY_PRESET hidden
        VISIBILITY_INLINES_HIDDEN ON)
    ptl_enable_warnings(${target})
endfunction()

# Adds the target `name-kind`, where `kind` is shared, static or object.
function(ptl_add_library name kind)
    set(target ${name}-${kind})
    string(TOUPPER ${kind} type)
    add_library(${target} ${type} ${ARGN})
    ptl_configure_library(${target})
    set_target_properties(${target} PROPERTIES OUTPUT_NAME ${name})
    if(kind STREQUAL "shared")
        set(symbols ${PROJECT_SOURCE_DIR}/cmake/exported-symbols.map)
        set_target_properties(${target} PROPERTIES
            VERSION ${PROJECT_VERSION}
            SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR}
            LINK_DEPENDS ${symbols})
        # nodelete: the library's threads and exit handlers may outlive the module that loaded it.
        target_link_options(${target} PRIVATE
            LINKER:--version-script=${symbols} LINKER:-z,nodelete LINKER:-Bsymbolic-functions)
        # std::format calls arithmetic helpers that the libgcc_s of GCC 12 lacks. Linking them
        # statically lets an older compiler, such as nvcc's host compiler, link against the library.
        target_link_libraries(${target} PRIVATE $<$<CXX_COMPILER_ID:GNU>:gcc>)
    endif()
endfunction()

# Gives `target` the system and third-party libraries that the core's sources use.
function(ptl_link_core_dependencies target)
    target_link_libraries(${target} PUBLIC Threads::Threads PRIVATE ${ptl_os_libraries})
    target_link_options(${target} INTERFACE ${ptl_os_link_options})
    if(PTL_USE_NVTX)
        target_include_directories(${target} SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})
    endif()
    if(PTL_USE_HWLOC)
        target_include_directories(${target} SYSTEM PRIVATE ${ptl_hwloc_INCLUDE_DIRS})
        target_link_libraries(${target} PRIVATE ${ptl_hwloc_LINK_LIBRARIES})
    endif()
    if(PTL_USE_TBB)
        target_link_libraries(${target} PRIVATE TBB::tbb)
    endif()
endfunction()

# Adds source files of the current directory to every kind of the core library.
function(ptl_add_core_sources)
    foreach(kind IN LISTS ptl_library_kinds)
        target_sources(ptl-${kind} PRIVATE ${ARGN})
    endforeach()
endfunction()
