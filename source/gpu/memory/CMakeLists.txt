target_sources(ptl-gpu-logic PRIVATE
    CachingAllocator.cc
    DeviceAllocator.cc
    StagedCopier.cc
    StagingPool.cc)
