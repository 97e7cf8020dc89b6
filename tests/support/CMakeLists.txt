ptl_add_tests(support unit SOURCES
    CallableTest.cc
    ClaimOnceTest.cc
    FirstExceptionTest.cc
    IndexRangeTest.cc
    JoinCounterTest.cc
    MathTest.cc
    SmallObjectAllocatorTest.cc
    SpinLockTest.cc
    SpinWaitTest.cc
    SpscSegmentedQueueTest.cc
    ThreadShardedTest.cc
    WaitTableTest.cc)
