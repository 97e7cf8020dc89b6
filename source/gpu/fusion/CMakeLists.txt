target_sources(ptl-gpu-logic PRIVATE
    FusedBatch.cc
    FusedLaunchBuilder.cc
    LaunchCoalescer.cc
    ThreadBatchCache.cc)
