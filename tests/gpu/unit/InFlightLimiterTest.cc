#include "gpu/launch/InFlightLimiter.hh"

#include "tests/harness/Harness.hh"

#include <atomic>
#include <thread>
#include <vector>

namespace test {
namespace {

class InFlightLimiter : public testing::Test {
protected:
    /// Starts a thread that waits for capacity, and then increments `resumed_count`.
    std::jthread start_waiter() {
        std::jthread waiter([this] {
            limiter.wait_for_capacity();
            ++resumed_count;
        });
        wait_until_other_threads_sleep();
        return waiter;
    }

    PTL::detail::InFlightLimiter limiter;
    std::atomic<int> resumed_count{0};
};

TEST_F(InFlightLimiter, GrantsPermitsUpToLimit) {
    limiter.set_limit(5);
    EXPECT_EQ(limiter.try_acquire_up_to(3), 3U);
    EXPECT_EQ(limiter.try_acquire_up_to(3), 2U);
    EXPECT_EQ(limiter.try_acquire_up_to(3), 0U);
    limiter.release_permits(1);
    EXPECT_EQ(limiter.try_acquire_up_to(3), 1U);
}

TEST_F(InFlightLimiter, WaitBelowLimitAcquiresNoPermit) {
    limiter.set_limit(1);
    limiter.wait_for_capacity();
    EXPECT_EQ(limiter.try_acquire_up_to(1), 1U);
}

TEST_F(InFlightLimiter, BlocksWaitersUntilForcedPermitsAreReleased) {
    limiter.set_limit(2);
    limiter.force_acquire(3);
    const std::jthread first_waiter = start_waiter();
    const std::jthread second_waiter = start_waiter();

    limiter.release_permits(1);
    sleep_for_observation_window();
    EXPECT_EQ(resumed_count, 0);

    limiter.release_permits(1);
    EXPECT_TRUE(wait_until([this] { return resumed_count == 2; }));
}

TEST_F(InFlightLimiter, RaisingLimitResumesWaiter) {
    limiter.set_limit(1);
    limiter.force_acquire(1);
    const std::jthread waiter = start_waiter();
    EXPECT_EQ(resumed_count, 0);
    limiter.set_limit(2);
    EXPECT_TRUE(wait_until([this] { return resumed_count == 1; }));
}

TEST_F(InFlightLimiter, KeepsLimitAndLosesNoWakeupUnderContention) {
    constexpr int limit = 2;
    limiter.set_limit(limit);
    std::atomic<int> holder_count{0};
    std::vector<std::jthread> producers(4);
    for (std::jthread& producer : producers) {
        producer = std::jthread([&] {
            for (int i = 0; i < 100; ++i) {
                while (limiter.try_acquire_up_to(1) == 0) limiter.wait_for_capacity();
                EXPECT_LE(++holder_count, limit);
                std::this_thread::yield();
                --holder_count;
                limiter.release_permits(1);
            }
        });
    }
}

}  // namespace
}  // namespace test
