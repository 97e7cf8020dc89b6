target_sources(ptl-gpu-logic PRIVATE
    DeviceRuntime.cc
    GpuRuntime.cc)
