#include "tests/harness/Waiting.hh"

#include "tests/harness/System.hh"

#include <gtest/gtest.h>

#include <thread>

namespace test {

bool wait_until(const std::function<bool()>& predicate) {
    constexpr auto poll_interval = 1ms;  // With MinGW, a shorter sleep returns immediately.
    const auto deadline = std::chrono::steady_clock::now() + default_timeout;
    while (!predicate()) {
        if (std::chrono::steady_clock::now() > deadline) return false;
        std::this_thread::sleep_for(poll_interval);
    }
    return true;
}

void wait_until_other_threads_sleep() {
    if (!can_read_thread_states) return sleep_for_observation_window();
    // A scan is not atomic: a thread can wake one that was already scanned, and then sleep. So
    // several consecutive scans must agree.
    constexpr int min_idle_scan_count = 3;
    int idle_scan_count = 0;
    const auto are_threads_asleep = [&] {
        idle_scan_count = is_other_thread_runnable() ? 0 : idle_scan_count + 1;
        return idle_scan_count == min_idle_scan_count;
    };
    EXPECT_TRUE(wait_until(are_threads_asleep)) << "another thread is still running";
}

void sleep_for_observation_window() {
    std::this_thread::sleep_for(20ms);
}

}  // namespace test
