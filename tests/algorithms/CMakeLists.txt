ptl_add_tests(algorithms integration ALSO_ON_TBB ALSO_WITHOUT_HEAVY_FENCE SOURCES
    ParallelForTest.cc
    PipelineTest.cc
    ReduceScanTest.cc
    SortTest.cc)

ptl_add_tests(algorithms-unit unit SOURCES
    LoopPartitionerTest.cc
    PartialReductionStackTest.cc
    SerialSortTest.cc
    StealableRangesTest.cc)
