#pragma once

#include "PTL/detail/os/Mutex.hh"
#include "PTL/detail/support/FunctionRef.hh"
#include "gpu/launch/InFlightQueue.hh"
#include "gpu/launch/PollCallback.hh"
#include "gpu/launch/PollRateLimiter.hh"
#include "gpu/launch/StreamPool.hh"
#include "support/RetryingContainers.hh"

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <thread>

namespace PTL::detail {

/// The progress thread of one device. In each round it flushes the `PollCallback`, queries the
/// events of the submissions in flight, and completes the futures of those that have finished. When
/// a round makes no progress it spins, then yields, and then sleeps.
///
/// It polls instead of using host callbacks because a query also reports a lost context, for which
/// a callback would never run.
///
/// Any thread may call the public functions. The private ones run on the poller thread, where
/// `run_round` is reentered if a continuation waits. `external_streams_mutex_` protects the map of
/// external streams, and is acquired before the locks of their queues. `sleep_mutex_` protects the
/// stop request, and orders a notification after the start of a sleep.
class CompletionPoller {
public:
    CompletionPoller(Backend& backend, int device, StreamPool& stream_pool,
                     SubmissionRegistry& registry) noexcept
        : backend_(backend), device_(device), stream_pool_(stream_pool), registry_(registry) {}

    /// Starts the thread. `callback` must outlive it.
    void start(PollCallback& callback);

    /// Blocks until all pending and in-flight work has completed and the thread has exited.
    void stop() noexcept;

    /// Makes the poller run another round, and wakes it if necessary. Call it after adding work.
    void notify() noexcept;

    /// Makes the poller run another round and returns true, unless it is sleeping. Returns false
    /// then, and does not wake it.
    bool notify_if_awake() noexcept {
        // Either the poller sees the new count before it sleeps, or this sees `is_sleeping_`.
        ++notification_count_;
        return !is_sleeping_.load();
    }

    /// Adds `submission` to the queue of the stream `stream_id`, which is not one of the
    /// `StreamState`s. `record_event()` must record `event` on that stream.
    void watch_external_stream(std::uint64_t stream_id, const SubmissionPtr& submission,
                               const CompletionEventPtr& event, FunctionRef<> record_event);

private:
    using Clock = PollRateLimiter::Clock;

    void initialize_thread() noexcept;
    void run_thread() noexcept;
    /// `idle_duration` is the time since the last progress. Returns false if the thread must exit.
    bool sleep_until_notified(Clock::duration idle_duration) noexcept;
    /// Returns whether the round made progress or found a new notification.
    bool run_round() noexcept;
    void poll_internal_streams(Clock::time_point now) noexcept;
    void poll_external_streams() noexcept;
    void offload_completions(std::size_t first_new_index) noexcept;
    bool complete_next_batch() noexcept;
    bool has_work_in_flight() noexcept;

    Backend& backend_;
    const int device_;
    StreamPool& stream_pool_;
    SubmissionRegistry& registry_;
    PollCallback* callback_ = nullptr;

    // Only the poller thread accesses this group.
    /// The submissions whose events have completed, and whose items may not have been completed
    /// yet.
    RetryingDeque<SubmissionPtr> finished_submissions_;
    /// For each internal stream, the time since which it has been busy without a completion, or
    /// zero.
    std::array<Clock::time_point, StreamPool::stream_count> busy_start_times_{};
    std::uint64_t seen_notification_count_ = 0;
    std::uint64_t next_external_stream_id_ = 0;  ///< Where the round-robin scan resumes.
    PollRateLimiter rate_limiter_;

    Mutex external_streams_mutex_;
    /// Only the poller erases entries, so it may use one after it has released the mutex.
    RetryingMap<std::uint64_t, InFlightQueue> external_streams_
        PTL_GUARDED_BY(external_streams_mutex_);
    std::atomic<bool> has_external_streams_{false};

    alignas(cache_line_bytes) std::atomic<std::uint64_t> notification_count_{0};
    std::atomic<bool> is_sleeping_{false};
    Mutex sleep_mutex_;
    ConditionVariable wakeup_;
    bool is_stop_requested_ PTL_GUARDED_BY(sleep_mutex_) = false;
    std::thread thread_;
};

}  // namespace PTL::detail
