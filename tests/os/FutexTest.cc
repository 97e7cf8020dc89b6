#include "os/Futex.hh"

#include "tests/harness/Waiting.hh"

#include <gtest/gtest.h>

#include <thread>

namespace test {
namespace {

namespace os = PTL::os;
using FutexWord = std::atomic<std::uint32_t>;

TEST(Futex, ReturnsImmediatelyForNonzeroWordOrPastDeadline) {
    os::futex_wait(FutexWord(1));
    os::futex_wait(FutexWord(0), os::Clock::now() - 1h);
}

TEST(Futex, NeverTimesOutEarly) {
    for (const std::chrono::microseconds timeout : {50us, 1500us, 20'000us}) {
        const os::TimePoint deadline = os::Clock::now() + timeout;
        os::futex_wait(FutexWord(0), deadline);
        EXPECT_GE(os::Clock::now(), deadline);
    }
}

TEST(Futex, IgnoresWakeupWhileWordIsZero) {
    // The timeout in milliseconds does not fit in 32 bits.
    const os::TimePoint distant_deadline = os::Clock::now() + std::chrono::milliseconds(1LL << 33);
    for (const os::TimePoint deadline : {os::no_deadline, distant_deadline}) {
        FutexWord word(0);
        std::thread waiter([&] {
            os::futex_wait(word, deadline);
            EXPECT_EQ(word.load(), 1U);
        });
        wait_until_other_threads_sleep();
        os::futex_wake_one(&word);
        wait_until_other_threads_sleep();
        word.store(1);
        os::futex_wake_one(&word);
        waiter.join();
    }
}

}  // namespace
}  // namespace test
