#include "gpu/launch/PollRateLimiter.hh"

#include "gpu/Tuning.hh"
#include "gpu/launch/StreamPool.hh"

#include <algorithm>
#include <cstddef>

namespace PTL::detail {

void PollRateLimiter::record_poll(Clock::time_point start_time,
                                  Clock::time_point end_time) noexcept {
    poll_deadline_ = end_time + std::max<Clock::duration>(
                                    gpu_tuning::min_contended_poll_interval,
                                    gpu_tuning::poll_interval_factor * (end_time - start_time));
}

bool PollRateLimiter::is_poll_due(StreamPool& stream_pool, Clock::time_point now) noexcept {
    if (now > poll_deadline_) return true;
    if (is_between_launches(now)) return false;
    std::size_t in_flight_count = 0;
    for (const StreamState& stream : stream_pool.get_kernel_streams()) {
        in_flight_count += stream.in_flight_count.load();
        if (stream.launching_thread_count.load() == 0) continue;
        last_launch_time_ = now;
        return false;
    }
    has_multiple_in_flight_ = in_flight_count > 1;
    if (is_between_launches(now)) return false;
    stream_pool.clear_launch_contention();
    return true;
}

/// Returns whether another launch is likely to follow the last one. A single submission is queried
/// immediately after its launch, because the first query of an event is the slowest.
bool PollRateLimiter::is_between_launches(Clock::time_point now) const noexcept {
    return has_multiple_in_flight_ && now - last_launch_time_ < gpu_tuning::max_launch_gap;
}

}  // namespace PTL::detail
