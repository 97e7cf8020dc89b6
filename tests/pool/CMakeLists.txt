ptl_add_tests(pool integration ALSO_ON_TBB ALSO_WITHOUT_HEAVY_FENCE SOURCES
    BroadcastTest.cc
    ForkAndExitTest.cc
    PoolShutdownTest.cc
    ThreadPoolTest.cc
    WorkerThreadTest.cc)

ptl_add_tests(pool-unit unit SOURCES DefaultPoolSizeTest.cc DefaultPoolTest.cc)

if(PTL_USE_TBB)
    ptl_add_tests(tbb integration SOURCES tbb/TbbThreadProviderTest.cc)
endif()
