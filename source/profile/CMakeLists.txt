ptl_add_core_sources(
    JsonWriter.cc
    Profile.cc
    Trace.cc
    TraceFile.cc)

if(PTL_USE_NVTX)
    ptl_add_core_sources(Nvtx.cc)
else()
    ptl_add_core_sources(NvtxStub.cc)
endif()
