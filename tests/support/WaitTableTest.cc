#include "support/WaitTable.hh"

#include "tests/harness/Latch.hh"
#include "tests/harness/Threads.hh"
#include "tests/harness/Waiting.hh"

#include <gtest/gtest.h>

#include <array>
#include <atomic>
#include <cstdint>

namespace test {
namespace {

using PTL::detail::notify_waiters;
using PTL::detail::OneShotEvent;
using PTL::detail::WaitRegistration;

/// Waits for `event`, and returns true if the wait ended before its deadline.
bool wait_for_event(const OneShotEvent& event, std::chrono::nanoseconds timeout = default_timeout) {
    const PTL::os::TimePoint deadline = PTL::os::Clock::now() + timeout;
    event.wait_until(deadline);
    return PTL::os::Clock::now() < deadline;
}

bool is_event_unset(const OneShotEvent& event) {
    return !wait_for_event(event, 5ms);
}

TEST(WaitTable, KeepsNotificationThatPrecedesWait) {
    const char key = 0;
    OneShotEvent event;
    const WaitRegistration registration(event, &key);
    EXPECT_TRUE(is_event_unset(event));
    notify_waiters(&key);
    EXPECT_TRUE(wait_for_event(event));
}

TEST(WaitTable, IgnoresNotificationsOutsideRegistration) {
    const char key = 0;
    OneShotEvent event;
    notify_waiters(&key);
    {
        const WaitRegistration registration(event, &key);
    }
    notify_waiters(&key);
    EXPECT_TRUE(is_event_unset(event));
}

TEST(WaitTable, IgnoresOtherKeysInSameBucket) {
    const std::array<char, 4096> keys{};  // Far more keys than buckets.
    OneShotEvent event;
    const WaitRegistration registration(event, keys.data());
    for (std::size_t index = 1; index < keys.size(); ++index) notify_waiters(&keys.at(index));
    EXPECT_TRUE(is_event_unset(event));
}

TEST(WaitTable, NotifiesOnlyWaitersWhoseThresholdIsReached) {
    const char key = 0;
    OneShotEvent low_event;
    OneShotEvent high_event;
    const WaitRegistration low_registration(low_event, &key, 3);
    const WaitRegistration high_registration(high_event, &key, 5);
    notify_waiters(&key, 2);
    EXPECT_TRUE(is_event_unset(low_event));
    notify_waiters(&key, 4);
    EXPECT_TRUE(wait_for_event(low_event));
    EXPECT_TRUE(is_event_unset(high_event));
    notify_waiters(&key, 5);
    EXPECT_TRUE(wait_for_event(high_event));
}

TEST(WaitTable, SetsEventThroughAnyOfItsRegistrations) {
    const std::array<char, 2> keys{};
    for (const char& notified_key : keys) {
        OneShotEvent event;
        const WaitRegistration first(event, &keys.front());
        const WaitRegistration second(event, &keys.back());
        notify_waiters(&notified_key);
        EXPECT_TRUE(wait_for_event(event));
    }
}

TEST(WaitTable, WakesAllSleepingWaiters) {
    constexpr int waiter_count = 4;
    const char key = 0;
    Latch registered(waiter_count);
    run_on_threads(waiter_count + 1, [&](int thread_index) {
        if (thread_index == waiter_count) {
            registered.wait();
            wait_until_other_threads_sleep();
            return notify_waiters(&key);
        }
        OneShotEvent event;
        const WaitRegistration registration(event, &key);
        registered.arrive();
        EXPECT_TRUE(wait_for_event(event));
    });
}

TEST(WaitTable, LosesNoWakeupWhenRegistrationRacesWithNotification) {
    // Two threads increment the counter alternately. A lost wakeup would block both.
    constexpr std::uint64_t step_count = 2000;
    std::atomic<std::uint64_t> counter{0};
    run_on_threads(2, [&](int thread_index) {
        for (auto step = static_cast<std::uint64_t>(thread_index); step < step_count; step += 2) {
            OneShotEvent event;
            const WaitRegistration registration(event, &counter, step);
            if (counter.load() != step) {
                ASSERT_TRUE(wait_for_event(event));
            }
            notify_waiters(&counter, ++counter);
        }
    });
    EXPECT_EQ(counter, step_count);
}

}  // namespace
}  // namespace test
