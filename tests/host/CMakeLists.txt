ptl_add_tests(host unit SOURCES
    CpuBudgetTest.cc
    LocalRankTest.cc
    TopologyTest.cc)
