#pragma once

#include "PTL/detail/support/FunctionRef.hh"
#include "gpu/backend/Backend.hh"
#include "gpu/launch/Submission.hh"

namespace PTL::detail {

class CompletionEventPool;
class CompletionPoller;
class StreamPool;

/// Enqueues submissions on the streams of one device, and hands them to its `CompletionPoller`.
///
/// Any thread may call any function. The launcher has no mutable state, and holds no lock while it
/// enqueues work, so several threads may launch on one stream concurrently. It is aligned so that
/// no frequently written field shares its cache line.
class alignas(cache_line_bytes) Launcher {
public:
    Launcher(Backend& backend, int device, SubmissionRegistry& registry, StreamPool& stream_pool,
             CompletionEventPool& event_pool, CompletionPoller& poller) noexcept
        : backend_(backend),
          device_(device),
          registry_(registry),
          stream_pool_(stream_pool),
          event_pool_(event_pool),
          poller_(poller) {}

    Backend& get_backend() const noexcept { return backend_; }
    int get_device() const noexcept { return device_; }
    SubmissionRegistry& get_registry() const noexcept { return registry_; }

    /// Performs one launch for `submissions`:
    ///
    /// 1. Acquires a `CompletionEvent`, with result memory if `has_results` is true.
    /// 2. Makes `stream` wait for those of `dependency_events` that are on other streams.
    /// 3. Calls `enqueue_work(event)`, with the calling thread bound to the device.
    /// 4. Records the event, and appends the submissions to the stream's `InFlightQueue`.
    /// 5. Notifies the poller, and marks the submissions as launched.
    ///
    /// An error in any step fails all of `submissions`. The back end must not shut down during the
    /// call, so the caller must hold a `BackendAccessGuard` or be the poller thread.
    void launch(const SubmissionVector& submissions, StreamState& stream,
                const CompletionEventVector& dependency_events, bool has_results,
                FunctionRef<CompletionEvent&> enqueue_work) noexcept;

    /// Called by a thread that is about to wait for an item of `submission`. If that is the only
    /// item in flight on the device, the thread polls for up to
    /// `gpu_tuning::max_inline_poll_duration` and completes the item itself. The item is in its
    /// cache, so this is faster than the poller.
    void poll_completion_inline(Submission& submission) noexcept;

private:
    Backend& backend_;
    const int device_;
    SubmissionRegistry& registry_;
    StreamPool& stream_pool_;
    CompletionEventPool& event_pool_;
    CompletionPoller& poller_;
};

}  // namespace PTL::detail
