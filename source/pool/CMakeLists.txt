ptl_add_core_sources(
    CoreCount.cc
    DefaultPool.cc
    DefaultPoolSize.cc
    NativeThreadProvider.cc
    ThreadDataSlot.cc
    ThreadId.cc
    ThreadPool.cc
    ThreadProvider.cc
    VTask.cc)

if(PTL_USE_TBB)
    ptl_add_core_sources(tbb/TbbBroadcast.cc tbb/TbbThreadProvider.cc)
else()
    ptl_add_core_sources(tbb/TbbThreadProviderStub.cc)
endif()
