ptl_add_core_sources(
    AlgorithmContext.cc
    ParallelLoop.cc
    Pipeline.cc)
