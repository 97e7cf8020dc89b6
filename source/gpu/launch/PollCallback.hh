#pragma once

namespace PTL::detail {

/// A source of launches that the `CompletionPoller` drives from its thread.
class PollCallback {
public:
    /// Called at the start of each round. Launches the pending work, and returns whether there was
    /// any.
    virtual bool flush() noexcept = 0;

    /// Called after a round in which a submission completed or the poller was notified. Retries the
    /// launches that were deferred because their stream was full.
    virtual void retry_deferred_launches() noexcept = 0;

protected:
    ~PollCallback() = default;
};

}  // namespace PTL::detail
