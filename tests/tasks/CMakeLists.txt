ptl_add_tests(tasks integration ALSO_ON_TBB ALSO_WITHOUT_HEAVY_FENCE SOURCES
    AfterTest.cc
    AsyncLoopsTest.cc
    ConcurrentGroupAccessTest.cc
    ContinuationTest.cc
    CrossPoolShutdownTest.cc
    DeadlockDetectionTest.cc
    ExceptionHandlingTest.cc
    FoldTest.cc
    FutureTest.cc
    PromiseTest.cc
    TaskGroupTest.cc
    WaitingTest.cc
    WhenAllTest.cc)

ptl_add_tests(tasks-unit unit SOURCES FutureStateTest.cc)

# The coroutine code that GCC 16 generates has a data race; docs/tasks.md describes it.
if(CMAKE_CXX_FLAGS MATCHES "-fsanitize=thread" AND CMAKE_CXX_COMPILER_ID STREQUAL "GNU"
   AND CMAKE_CXX_COMPILER_VERSION VERSION_GREATER_EQUAL 16)
    message(STATUS "Skipping the coroutine tests, which need Clang under ThreadSanitizer")
else()
    target_sources(test-tasks PRIVATE CoroutineTest.cc)
endif()
