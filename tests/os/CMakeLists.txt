ptl_add_tests(os unit SOURCES
    AffinityTest.cc
    AllocationRetryTest.cc
    AssertTest.cc
    DynamicLibraryTest.cc
    ForkTest.cc
    FutexTest.cc
    LockedFileTest.cc
    MutexTest.cc
    ProcessTest.cc
    ThreadLocalTest.cc
    ThreadTest.cc)
if(ptl_os STREQUAL "linux")
    target_sources(test-os PRIVATE CpuCountTest.cc)
endif()

# An application may enable assertions independently of the library's build, so this program links
# the library that users link.
ptl_add_tests(assertions integration SOURCES EnabledAssertTest.cc)
target_compile_definitions(test-assertions PRIVATE PTL_ENABLE_ASSERTIONS)
