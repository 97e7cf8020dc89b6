target_sources(ptl-gpu-logic PRIVATE
    CompletionEventPool.cc
    CompletionPoller.cc
    DependencyResolver.cc
    InFlightLimiter.cc
    InFlightQueue.cc
    Launcher.cc
    PollRateLimiter.cc
    StreamPool.cc
    Submission.cc
    SubmissionRegistry.cc
    WorkItemError.cc)
