# These tests use FakeBackend. They link simulated-gpu only for the objects of the GPU module.
ptl_add_tests(gpu-unit unit
    SOURCES
        CachingAllocatorTest.cc
        DeferredReclaimerTest.cc
        HandlePoolTest.cc
        InFlightLimiterTest.cc
        InFlightQueueTest.cc
        StagingPoolTest.cc
        StreamPoolTest.cc
        SubmissionTest.cc
        WorkItemErrorTest.cc
    LIBRARIES simulated-gpu)
