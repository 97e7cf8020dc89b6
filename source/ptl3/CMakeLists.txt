ptl_add_core_sources(
    MasterRegistry.cc
    TaskManager.cc
    TaskRunManager.cc)
