find_package(Threads REQUIRED)

# The core library. Each kind is compiled separately, because the shared one uses a faster
# thread-local storage model.
foreach(kind IN LISTS ptl_library_kinds)
    ptl_add_library(ptl ${kind})
    add_library(PTL::ptl-${kind} ALIAS ptl-${kind})
    set_target_properties(ptl-${kind} PROPERTIES OUTPUT_NAME ${ptl_core_name})
    if(NOT kind STREQUAL "shared" AND CMAKE_CXX_VISIBILITY_PRESET STREQUAL "hidden")
        target_compile_definitions(ptl-${kind} PUBLIC PTL_HIDDEN)
    endif()
    ptl_link_core_dependencies(ptl-${kind})
endforeach()
if(TARGET ptl-shared)
    target_compile_definitions(ptl-shared PUBLIC PTL_SHARED)
    target_compile_options(ptl-shared PRIVATE -ftls-model=initial-exec)
endif()

# In the order of the layers in docs/architecture/README.md.
foreach(directory os support host profile scheduler tasks pool algorithms graph ptl3 gpu)
    add_subdirectory(${directory})
endforeach()

# PTL::ptl and PTL::gpu are the shared libraries if those are built.
foreach(name ptl gpu)
    add_library(ptl-default-${name} INTERFACE)
    add_library(PTL::${name} ALIAS ptl-default-${name})
    set_target_properties(ptl-default-${name} PROPERTIES EXPORT_NAME ${name})
    target_link_libraries(ptl-default-${name} INTERFACE PTL::${name}-${ptl_default_kind})
endforeach()

# Archives of the default libraries' objects, for the unit tests and ptl-info, which call functions
# that a shared library does not export. They are not installed.
add_library(ptl-internal STATIC EXCLUDE_FROM_ALL $<TARGET_OBJECTS:ptl-${ptl_default_kind}>)
target_include_directories(ptl-internal INTERFACE ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(ptl-internal INTERFACE $<COMPILE_ONLY:PTL::ptl>)
ptl_link_core_dependencies(ptl-internal)

add_library(ptl-gpu-internal STATIC EXCLUDE_FROM_ALL
    $<TARGET_OBJECTS:ptl-gpu-logic> $<TARGET_OBJECTS:ptl-gpu-backend>)
target_link_libraries(ptl-gpu-internal INTERFACE
    ptl-internal $<$<BOOL:${PTL_USE_CUDA}>:CUDA::cudart_static>)
set_target_properties(ptl-internal ptl-gpu-internal PROPERTIES LINKER_LANGUAGE CXX)

# The installed headers. They are a target of their own, because a parent project may install the
# libraries without them.
file(GLOB_RECURSE headers CONFIGURE_DEPENDS PTL/*.h PTL/*.hh PTL/*.cuh)
add_library(ptl-headers INTERFACE)
target_sources(ptl-headers INTERFACE FILE_SET HEADERS BASE_DIRS . FILES ${headers})
