ptl_add_tests(counters integration ALSO_ON_TBB ALSO_WITHOUT_HEAVY_FENCE SOURCES CountersTest.cc)

if(NOT CMAKE_CROSSCOMPILING)
    find_package(nlohmann_json REQUIRED)
    ptl_add_tests(trace integration SOURCES TraceTest.cc
        LIBRARIES simulated-gpu nlohmann_json::nlohmann_json)
endif()

if(PTL_USE_NVTX)
    add_library(range-recorder SHARED RangeRecorder.cc)
    target_include_directories(range-recorder PRIVATE ${PROJECT_SOURCE_DIR})
    target_include_directories(range-recorder SYSTEM PUBLIC ${CUDAToolkit_INCLUDE_DIRS})
    ptl_enable_warnings(range-recorder)
    ptl_add_tests(profile integration SOURCES ProfileRangeTest.cc
        LIBRARIES range-recorder simulated-gpu
        PROPERTIES ENVIRONMENT NVTX_INJECTION64_PATH=${CMAKE_CURRENT_BINARY_DIR}/librange-recorder.so)
endif()
