add_library(turing-kernel OBJECT TuringKernel.cu)
set_target_properties(turing-kernel PROPERTIES CUDA_ARCHITECTURES 75-real)
target_link_libraries(turing-kernel PRIVATE PTL::gpu)

ptl_add_tests(gpu gpu ALSO_ON_TBB SOURCES DeviceCodeTest.cu RealDeviceTest.cu
    LIBRARIES device-tests turing-kernel cuda-kernels PTL::gpu)

# PTL's declarations of the CUDA handles compile before and after CUDA's own.
foreach(order first last)
    add_library(handles-${order} OBJECT HandlesCheck.cc)
    target_link_libraries(handles-${order} PRIVATE PTL::ptl CUDA::toolkit)
endforeach()
target_compile_definitions(handles-first PRIVATE PTL_TEST_HANDLES_FIRST)
