# These tests run on the simulated devices, and in ../cuda on a real one.
ptl_add_test_library(device-tests OBJECT
    BufferTest.cc
    CInterfaceTest.cc
    CopyTest.cc
    DeviceTest.cc
    FusionTest.cc
    GpuErrorTest.cc
    GpuGraphTest.cc
    GpuOrderingTest.cc
    GpuProcessTest.cc
    InFlightLimitTest.cc
    InteropTest.cc
    SumTest.cc)
ptl_add_tests(simulated integration ALSO_ON_TBB LIBRARIES device-tests simulated-gpu)

ptl_add_tests(host-fallback integration ALSO_ON_TBB SOURCES HostFallbackTest.cc LIBRARIES PTL::gpu)
ptl_add_tests(devices integration
    SOURCES BackendGuardTest.cc DeviceRankingTest.cc DeviceSelectionTest.cc
    LIBRARIES simulated-gpu)
if(TARGET fake-nvml)
    ptl_add_tests(nvml integration SOURCES NvmlTest.cc LIBRARIES simulated-gpu fake-nvml)
    # RPATH instead of RUNPATH, so that a real library in LD_LIBRARY_PATH does not replace the fake.
    target_link_options(test-nvml PRIVATE LINKER:--disable-new-dtags)
endif()

add_executable(test-c CInterfaceTest.c)
target_link_libraries(test-c PRIVATE PTL::gpu)
ptl_enable_warnings(test-c)
add_test(NAME c.CInterface.WorksWithoutDevice COMMAND test-c)
set_tests_properties(c.CInterface.WorksWithoutDevice PROPERTIES
    ENVIRONMENT CUDA_VISIBLE_DEVICES= LABELS integration)
