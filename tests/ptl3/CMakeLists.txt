ptl_add_tests(ptl3 integration ALSO_ON_TBB ALSO_WITHOUT_HEAVY_FENCE SOURCES
    TaskManagerTest.cc
    TaskRunManagerTest.cc
    UtilityTest.cc)
