/// \file
/// Backoff for polling loops.
#pragma once

#include "os/CpuHints.hh"
#include "os/Futex.hh"

#include <chrono>
#include <thread>

namespace PTL::detail {

/// Paces a polling loop: it spins, then yields the CPU, and finally reports a timeout, after which
/// the caller should block. One thread uses each object.
///
/// \code
/// SpinWait spin_wait;
/// while (!is_ready())
///     if (!spin_wait.spin_once()) block();
/// \endcode
///
/// All durations are measured from the first `spin_once`, so construction does not read the clock.
class SpinWait {
public:
    /// The default duration after which `spin_once` returns false. It is about twice the cost of a
    /// futex sleep and wakeup in a virtual machine.
    static constexpr std::chrono::microseconds default_timeout{100};
    /// After this duration, the awaited thread may be waiting for the caller's CPU.
    static constexpr std::chrono::microseconds default_spin_duration{2};
    static constexpr int default_pause_count = 4;

    SpinWait() = default;

    /// `spin_once` executes `pause_count` pause instructions until `spin_duration` has elapsed, and
    /// then yields until `timeout` has elapsed. It never yields if `spin_duration >= timeout`.
    explicit SpinWait(std::chrono::nanoseconds timeout,
                      std::chrono::nanoseconds spin_duration = default_spin_duration,
                      int pause_count = default_pause_count) noexcept
        : timeout_(timeout), spin_duration_(spin_duration), pause_count_(pause_count) {}

    /// Pauses or yields once, and returns true. Returns false immediately after the timeout.
    bool spin_once() noexcept {
        last_spin_time_ = os::Clock::now();
        if (start_time_ == os::TimePoint{}) start_time_ = forced_publish_time_ = last_spin_time_;
        const std::chrono::nanoseconds elapsed = get_elapsed_time();
        if (elapsed > timeout_) return false;
        if (elapsed > spin_duration_) {
            std::this_thread::yield();
        } else {
            for (int i = 0; i < pause_count_; ++i) os::relax_cpu();
        }
        return true;
    }

    /// Restarts the wait with the same parameters.
    void reset() noexcept { start_time_ = last_spin_time_ = forced_publish_time_ = {}; }

    /// Changes the timeout, without restarting the wait.
    void set_timeout(std::chrono::nanoseconds timeout) noexcept { timeout_ = timeout; }

    /// Returns the time from the first `spin_once` to the latest.
    std::chrono::nanoseconds get_elapsed_time() const noexcept {
        return last_spin_time_ - start_time_;
    }

    /// Returns true once for each `forced_publish_interval` of spinning. A searching worker then
    /// publishes the tasks of owners that have not handled its request. The function reuses the
    /// clock reading of `spin_once`.
    bool is_forced_publish_due() noexcept {
        if (last_spin_time_ - forced_publish_time_ < forced_publish_interval) return false;
        forced_publish_time_ = last_spin_time_;
        return true;
    }

private:
    /// How long a busy owner may leave a publish request pending.
    static constexpr std::chrono::microseconds forced_publish_interval{20};

    std::chrono::nanoseconds timeout_ = default_timeout;
    std::chrono::nanoseconds spin_duration_ = default_spin_duration;
    int pause_count_ = default_pause_count;
    os::TimePoint start_time_;
    os::TimePoint last_spin_time_;
    os::TimePoint forced_publish_time_;
};

}  // namespace PTL::detail
