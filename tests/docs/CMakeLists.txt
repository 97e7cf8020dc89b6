# Compiles the code samples of README.md and docs/. extract.awk describes how they are parsed.
set(compile ${CMAKE_CURRENT_SOURCE_DIR}/compile.sh)

function(ptl_add_sample_test language compiler)
    add_test(NAME docs.Samples.Compile/${language} COMMAND ${compile} ${language} ${compiler})
    set_tests_properties(docs.Samples.Compile/${language} PROPERTIES
        SKIP_RETURN_CODE ${skip_status} TIMEOUT 120 LABELS structure ${ARGN})
endfunction()

ptl_add_sample_test(c ${CMAKE_C_COMPILER})
ptl_add_sample_test(cpp ${CMAKE_CXX_COMPILER})
ptl_add_sample_test(cpp20 ${CMAKE_CXX_COMPILER})
if(PTL_USE_CUDA AND CMAKE_CUDA_HOST_COMPILER)
    ptl_add_sample_test(cuda ${CMAKE_CUDA_COMPILER} ENVIRONMENT NVCC_CCBIN=${CMAKE_CUDA_HOST_COMPILER})
elseif(PTL_USE_CUDA)
    ptl_add_sample_test(cuda ${CMAKE_CUDA_COMPILER})
endif()

add_test(NAME docs.Samples.InvalidSampleIsRejected
    COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/test_rejects_invalid_samples.sh ${compile} ${CMAKE_C_COMPILER})
set_tests_properties(docs.Samples.InvalidSampleIsRejected PROPERTIES LABELS structure)
