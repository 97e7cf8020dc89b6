ptl_add_tests(graph integration ALSO_ON_TBB ALSO_WITHOUT_HEAVY_FENCE SOURCES
    GraphTest.cc
    GraphTopologyTest.cc)
