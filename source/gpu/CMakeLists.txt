# The module's objects are compiled once for all kinds of library. The tests replace
# ptl-gpu-backend with a simulated back end.
foreach(target ptl-gpu-logic ptl-gpu-backend)
    add_library(${target} OBJECT EXCLUDE_FROM_ALL)
    ptl_configure_library(${target})
endforeach()

foreach(directory backend device memory launch fusion runtime api)
    add_subdirectory(${directory})
endforeach()

set(kinds ${ptl_library_kinds})
list(REMOVE_ITEM kinds object)
foreach(kind IN LISTS kinds)
    ptl_add_library(ptl-gpu ${kind}
        $<TARGET_OBJECTS:ptl-gpu-logic> $<TARGET_OBJECTS:ptl-gpu-backend>)
    add_library(PTL::gpu-${kind} ALIAS ptl-gpu-${kind})
    set_target_properties(ptl-gpu-${kind} PROPERTIES EXPORT_NAME gpu-${kind} LINKER_LANGUAGE CXX)
    target_link_libraries(ptl-gpu-${kind} PUBLIC ptl-${kind})
    target_compile_options(ptl-gpu-${kind} INTERFACE
        $<$<COMPILE_LANG_AND_ID:CUDA,NVIDIA>:--extended-lambda>)
    if(PTL_USE_NVTX)
        target_compile_definitions(ptl-gpu-${kind} INTERFACE PTL_USE_NVTX)
    endif()
    if(PTL_USE_CUDA)
        target_link_libraries(ptl-gpu-${kind} PRIVATE CUDA::cudart_static)
    endif()
endforeach()
if(TARGET ptl-gpu-shared)
    set_target_properties(ptl-gpu-shared PROPERTIES INSTALL_RPATH $ORIGIN)
endif()
