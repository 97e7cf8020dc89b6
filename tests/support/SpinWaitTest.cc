// Elapsed time is the subject of these tests. They check only bounds that load cannot violate.

#include "support/SpinWait.hh"

#include "tests/harness/Waiting.hh"

#include <gtest/gtest.h>

namespace test {
namespace {

using PTL::detail::SpinWait;

void spin_until_timeout(SpinWait& spin_wait) {
    while (spin_wait.spin_once()) continue;
}

TEST(SpinWait, TimesOutOnlyAfterTimeout) {
    for (const std::chrono::nanoseconds spin_duration : {0ms, 1ms, 3ms}) {
        const PTL::os::TimePoint start_time = PTL::os::Clock::now();
        SpinWait spin_wait(2ms, spin_duration, 1);
        spin_until_timeout(spin_wait);
        EXPECT_GT(spin_wait.get_elapsed_time(), 2ms);
        EXPECT_LE(spin_wait.get_elapsed_time(), PTL::os::Clock::now() - start_time);
        EXPECT_FALSE(spin_wait.spin_once());
    }
}

TEST(SpinWait, MeasuresFromFirstSpin) {
    SpinWait spin_wait;
    PTL::os::sleep_for(2 * SpinWait::default_timeout);
    EXPECT_TRUE(spin_wait.spin_once());
    EXPECT_EQ(spin_wait.get_elapsed_time(), 0ns);
}

TEST(SpinWait, ResetRestartsWithSameTimeout) {
    SpinWait spin_wait(2ms);
    spin_until_timeout(spin_wait);
    spin_wait.reset();
    EXPECT_TRUE(spin_wait.spin_once());
    spin_until_timeout(spin_wait);
    EXPECT_GT(spin_wait.get_elapsed_time(), 2ms);
}

TEST(SpinWait, ContinuesAfterTimeoutIsExtended) {
    SpinWait spin_wait;
    spin_until_timeout(spin_wait);
    spin_wait.set_timeout(1h);
    EXPECT_TRUE(spin_wait.spin_once());
    EXPECT_GT(spin_wait.get_elapsed_time(), SpinWait::default_timeout);
}

TEST(SpinWait, ForcedPublishIsDueOncePerInterval) {
    SpinWait spin_wait;
    spin_wait.spin_once();
    EXPECT_FALSE(spin_wait.is_forced_publish_due());
    spin_until_timeout(spin_wait);
    EXPECT_TRUE(spin_wait.is_forced_publish_due());
    EXPECT_FALSE(spin_wait.is_forced_publish_due());
}

}  // namespace
}  // namespace test
