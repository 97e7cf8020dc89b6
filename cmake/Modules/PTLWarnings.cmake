# Enables the project's warnings for one of its own targets.
function(ptl_enable_warnings target)
    set(warnings -Wall -Wextra -Wshadow -Wconversion -Wnon-virtual-dtor)
    list(JOIN warnings "," host_warnings)
    target_compile_options(${target} PRIVATE
        "$<$<COMPILE_LANGUAGE:CXX>:${warnings};-Wpedantic;-Wold-style-cast>"
        "$<$<COMPILE_LANG_AND_ID:CXX,Clang>:-Wthread-safety>"
        "$<$<COMPILE_LANGUAGE:C>:-Wall;-Wextra;-Wpedantic;-Wstrict-prototypes>"
        "$<$<COMPILE_LANGUAGE:CUDA>:-Xcompiler=${host_warnings}>")
    set_target_properties(${target} PROPERTIES COMPILE_WARNING_AS_ERROR ${PTL_WARNINGS_AS_ERRORS})
endfunction()
