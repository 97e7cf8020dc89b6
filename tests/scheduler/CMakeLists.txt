ptl_add_tests(scheduler integration ALSO_ON_TBB ALSO_WITHOUT_HEAVY_FENCE SOURCES
    FootprintTest.cc
    ProgressTest.cc)

ptl_add_tests(scheduler-unit unit SOURCES
    CompletionBufferTest.cc
    IdleWorkersTest.cc
    StepDurationEstimatorTest.cc
    TaskEntryTest.cc
    queues/InjectionQueueTest.cc
    queues/MailboxTest.cc
    queues/OverflowQueueTest.cc
    queues/ReplicatedTaskSlotTest.cc
    queues/SplitDequeTest.cc)
