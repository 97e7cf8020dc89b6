target_sources(ptl-gpu-logic PRIVATE
    ArgumentChecks.cc
    Binding.cc
    Buffer.cc
    CInterface.cc
    CallableSubmission.cc
    Copy.cc
    Device.cc
    FusedSubmit.cc
    GraphCapture.cc
    InFlight.cc
    Interop.cc
    LaunchContext.cc
    Selection.cc
    Sum.cc)
