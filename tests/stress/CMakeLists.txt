ptl_add_test_library(random-programs OBJECT Program.cc Scenarios.cc)
ptl_add_test_library(random-tests OBJECT RandomProgramTest.cc)

ptl_add_tests(random stress ALSO_ON_TBB LIBRARIES random-tests random-programs simulated-gpu)
ptl_add_tests_without_heavy_fence(random stress --gtest_filter=*.MatchesSerialRun)
if(PTL_USE_CUDA)
    ptl_add_tests(random-gpu gpu LIBRARIES random-tests random-programs cuda-kernels PTL::gpu)
endif()

if(ptl_os STREQUAL "linux" AND NOT CMAKE_CROSSCOMPILING)
    set_source_files_properties(FaultInjectionHooks.cc PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
    ptl_add_tests(fault-injection stress
        SOURCES AdverseEnvironmentTest.cc FaultInjectionHooks.cc FaultInjectionTest.cc
        LIBRARIES random-programs simulated-gpu ${CMAKE_DL_LIBS})
    if(CMAKE_CXX_COMPILER_ID STREQUAL "Clang" AND CMAKE_CXX_FLAGS MATCHES "-fsanitize=thread")
        # That runtime's operator new cannot be replaced.
        target_link_options(test-fault-injection PRIVATE -fno-sanitize-link-c++-runtime)
    endif()
endif()
