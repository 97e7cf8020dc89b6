#pragma once

#include "os/Futex.hh"
#include "support/SpinWait.hh"

#include <atomic>
#include <chrono>
#include <cstddef>
#include <cstdint>

namespace PTL::detail {

/// One worker's steal count and idle time, which `ThreadPool::Counters` reports.
///
/// Only that worker writes them, and any thread may read them. They are statistics that order no
/// other data, so all accesses are relaxed.
class WorkerMetrics {
public:
    void record_steals(std::size_t task_count) noexcept {
        steal_count_.store(get_steal_count() + task_count, relaxed);
    }

    /// Calls `spin_wait.spin_once()` and returns its result. Counts the time since the previous
    /// spin as idle, reusing the clock reading of `spin_wait`.
    bool spin_and_record(SpinWait& spin_wait) noexcept {
        const std::chrono::nanoseconds elapsed_before = spin_wait.get_elapsed_time();
        const bool should_continue = spin_wait.spin_once();
        add_to_idle_word(2 * (spin_wait.get_elapsed_time() - elapsed_before).count());
        return should_continue;
    }

    /// Starts an idle interval, unless one is open.
    void record_park() noexcept {
        if (!is_parked(idle_word_.load(relaxed))) add_to_idle_word(1 - (2 * read_clock_ns()));
    }

    /// Closes the idle interval, if one is open.
    void record_unpark() noexcept {
        if (is_parked(idle_word_.load(relaxed))) add_to_idle_word((2 * read_clock_ns()) - 1);
    }

    std::uint64_t get_steal_count() const noexcept { return steal_count_.load(relaxed); }

    /// Returns the total time spent spinning and parked, including an interval that is still open.
    std::chrono::nanoseconds get_idle_time() const noexcept {
        const std::int64_t word = idle_word_.load(relaxed);
        return std::chrono::nanoseconds(is_parked(word) ? ((word - 1) / 2) + read_clock_ns()
                                                        : word / 2);
    }

private:
    static constexpr auto relaxed = std::memory_order_relaxed;

    static std::int64_t read_clock_ns() noexcept {
        return std::chrono::nanoseconds(os::Clock::now().time_since_epoch()).count();
    }
    static bool is_parked(std::int64_t idle_word) noexcept { return idle_word % 2 != 0; }
    void add_to_idle_word(std::int64_t delta) noexcept {
        idle_word_.store(idle_word_.load(relaxed) + delta, relaxed);
    }

    std::atomic<std::uint64_t> steal_count_{0};
    /// `2 * idle_ns` while the worker runs, and `2 * (idle_ns - park_time_ns) + 1` while it is
    /// parked. One load therefore gives a reader a consistent value.
    std::atomic<std::int64_t> idle_word_{0};
};

}  // namespace PTL::detail
