ptl_add_core_sources(
    FailureHandler.cc
    GetEnv.cc
    IndexRange.cc
    SmallObjectAllocator.cc
    SpinLock.cc
    WaitTable.cc)
