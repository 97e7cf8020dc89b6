#pragma once

#include "scheduler/Tuning.hh"

#include <algorithm>
#include <chrono>

namespace PTL::detail {

/// An exponential moving average of the sampled durations of one worker's graph and pipeline steps.
///
/// If steps are long, the worker publishes the steps that it has spawned before it starts the next
/// one, because thieves would otherwise wait for a whole step. Only that worker uses the estimator.
class StepDurationEstimator {
public:
    using Duration = std::chrono::nanoseconds;

    /// Returns true if the average exceeded the threshold at the last sample, or there was none.
    bool has_long_steps() const noexcept { return has_long_steps_; }

    /// Call before each step. If it returns true, time the step and call `record_step_duration`.
    bool should_sample() noexcept {
        if (--steps_until_sample_ != 0) return false;
        steps_until_sample_ = sample_period_;
        return true;
    }

    /// Adds `step_duration` to the average. Steps count as long while the average exceeds
    /// `min_parallel_duration`.
    void record_step_duration(Duration step_duration, Duration min_parallel_duration) noexcept {
        const Duration sample = std::min(step_duration - tuning::clock_read_duration,
                                         tuning::max_step_sample_ratio * min_parallel_duration);
        average_duration_ += (sample - average_duration_) / tuning::step_smoothing_divisor;
        has_long_steps_ = average_duration_ > min_parallel_duration;
        sample_period_ = select_sample_period();
        steps_until_sample_ = std::min(steps_until_sample_, sample_period_);
    }

private:
    int select_sample_period() const noexcept {
        if (has_long_steps_) return tuning::long_step_sample_period;
        return average_duration_ < 2 * tuning::clock_read_duration
                   ? tuning::trivial_step_sample_period
                   : tuning::short_step_sample_period;
    }

    Duration average_duration_ = tuning::initial_step_duration;
    int sample_period_ = tuning::long_step_sample_period;
    int steps_until_sample_ = 1;
    bool has_long_steps_ = true;
};

}  // namespace PTL::detail
