# Selects a host compiler for nvcc, which rejects every GCC that is newer than itself. PTL's build
# and its installed package both use this file.

# A find_program validator: sets `result` to FALSE unless `nvcc` accepts `compiler` for C++20.
function(ptl_validate_cuda_host_compiler result compiler)
    set(source ${CMAKE_CURRENT_BINARY_DIR}/CMakeFiles/PTLHostCompilerCheck.cu)
    file(WRITE ${source} "#if __cplusplus < 202002L\n#error\n#endif\n")
    execute_process(COMMAND ${nvcc} -ccbin ${compiler} -std=c++20 -E ${source}
        RESULT_VARIABLE status OUTPUT_QUIET ERROR_QUIET)
    if(NOT status EQUAL 0)
        set(${result} FALSE PARENT_SCOPE)
    endif()
endfunction()

# Sets CMAKE_CUDA_HOST_COMPILER to the first candidate that `nvcc` accepts, unless the user or a
# parent project has already selected one. If it accepts none, prints a message of type `severity`.
function(ptl_select_cuda_host_compiler nvcc severity)
    if(CMAKE_CUDA_COMPILER_LOADED OR CMAKE_CUDA_HOST_COMPILER
       OR DEFINED ENV{CUDAHOSTCXX} OR DEFINED ENV{NVCC_CCBIN})
        return()
    endif()

    set(candidates g++ ${CMAKE_CXX_COMPILER} g++-15 g++-14 g++-13 g++-12)
    find_program(ptl_host_compiler NAMES ${candidates}
        VALIDATOR ptl_validate_cuda_host_compiler NO_CACHE)
    if(ptl_host_compiler)
        set(CMAKE_CUDA_HOST_COMPILER ${ptl_host_compiler} PARENT_SCOPE)
    else()
        list(JOIN candidates ", " candidates)
        message(${severity}
            "nvcc ${CUDAToolkit_VERSION} accepts none of these as its host compiler: "
            "${candidates}. Install an older GCC beside the default one (CUDA 13.0 supports up to "
            "GCC 15; for example `apt install g++-13`), or set CUDAHOSTCXX to the path of one. To "
            "build PTL without CUDA, configure it with -DPTL_USE_CUDA=OFF.")
    endif()
endfunction()
