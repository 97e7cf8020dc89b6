#pragma once

#include <chrono>

namespace PTL::detail {

class StreamPool;

/// Decides when the `CompletionPoller` queries events. Queries contend with launches inside the
/// driver and slow them by up to a half, so they are rate-limited while threads are launching. When
/// no thread is, every round of the poller queries.
///
/// Only the poller thread uses it.
class PollRateLimiter {
public:
    using Clock = std::chrono::steady_clock;

    void record_launch(Clock::time_point now) noexcept { last_launch_time_ = now; }

    /// Records a round of queries, whose duration sets the deadline for the next one.
    void record_poll(Clock::time_point start_time, Clock::time_point end_time) noexcept;

    /// Returns true if that deadline has passed, or if launches on `stream_pool` have paused. In
    /// the second case it also calls `StreamPool::clear_launch_contention`.
    bool is_poll_due(StreamPool& stream_pool, Clock::time_point now) noexcept;

private:
    bool is_between_launches(Clock::time_point now) const noexcept;

    Clock::time_point last_launch_time_;
    bool has_multiple_in_flight_ = false;  ///< As of the last scan of the streams.
    Clock::time_point poll_deadline_;
};

}  // namespace PTL::detail
