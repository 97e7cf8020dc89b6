/// \file
/// Waiting for conditions in tests. A timeout only turns a hang into a failure; no test passes or
/// fails because of how fast the machine is.
#pragma once

#include <chrono>
#include <functional>

namespace test {

using namespace std::chrono_literals;

inline constexpr auto default_timeout = 30s;

/// Polls `predicate` until it returns true. Returns false after `default_timeout`.
[[nodiscard]] bool wait_until(const std::function<bool()>& predicate);

/// Waits until every other thread of the process is blocked in the kernel, as a waiter is once it
/// has stopped spinning. Fails the test after `default_timeout`. Where the system does not report
/// thread states, it calls `sleep_for_observation_window` instead.
void wait_until_other_threads_sleep();

/// Sleeps for 20 ms, to give an event that must not occur the chance to occur. Do not use it for
/// synchronization.
void sleep_for_observation_window();

}  // namespace test
