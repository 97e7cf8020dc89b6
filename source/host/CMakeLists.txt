ptl_add_core_sources(
    CpuBudget.cc
    Host.cc
    Launcher.cc)

if(PTL_USE_HWLOC)
    ptl_add_core_sources(Topology.cc)
else()
    ptl_add_core_sources(TopologyStub.cc)
endif()
