target_sources(ptl-gpu-logic PRIVATE
    DeviceRanking.cc
    DeviceSelector.cc)
