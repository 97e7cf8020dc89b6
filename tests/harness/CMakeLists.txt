# The main function and the helpers of every test program. Each program selects the kind of
# library that it links.
add_library(test-harness OBJECT
    FailureRecorder.cc
    Latch.cc
    Main.cc
    Subprocess.cc
    TestPool.cc
    Threads.cc
    Waiting.cc
    ${ptl_os}/System.cc)
target_include_directories(test-harness PUBLIC ${PROJECT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/source)
target_link_libraries(test-harness PUBLIC $<COMPILE_ONLY:PTL::ptl> GTest::gmock)
ptl_enable_warnings(test-harness)

list(JOIN CMAKE_CROSSCOMPILING_EMULATOR " " emulator)
target_compile_definitions(test-harness PUBLIC ${ptl_os_definitions}
    PRIVATE PTL_TEST_SKIP_STATUS=${skip_status} PTL_TEST_EMULATOR="${emulator}")
if(CMAKE_CXX_FLAGS MATCHES "-fsanitize=")
    target_compile_definitions(test-harness PUBLIC PTL_TEST_SANITIZED)
endif()
if(PTL_USE_HWLOC)
    target_compile_definitions(test-harness PUBLIC PTL_TEST_HAS_HWLOC)
endif()
if(PTL_USE_TBB)
    target_compile_definitions(test-harness PUBLIC PTL_TEST_HAS_TBB)
    target_link_libraries(test-harness PUBLIC TBB::tbb)
endif()
