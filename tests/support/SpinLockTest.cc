#include "PTL/detail/support/SpinLock.hh"

#include "PTL/detail/os/Mutex.hh"
#include "tests/harness/BuildConfig.hh"
#include "tests/harness/Latch.hh"
#include "tests/harness/Threads.hh"
#include "tests/harness/Waiting.hh"

#include <gtest/gtest.h>

#include <atomic>
#include <mutex>
#include <thread>

namespace test {
namespace {

using PTL::detail::LockGuard;
using PTL::detail::SpinLock;

static_assert(sizeof(SpinLock) == 1);

TEST(SpinLock, TryLockFailsOnlyWhileLocked) {
    SpinLock spin_lock;
    const auto can_lock = [&] { return std::unique_lock(spin_lock, std::try_to_lock).owns_lock(); };
    EXPECT_TRUE(can_lock());
    {
        const LockGuard lock(spin_lock);
        EXPECT_TRUE(spin_lock.is_locked());
        EXPECT_FALSE(can_lock());
    }
    EXPECT_FALSE(spin_lock.is_locked());
}

TEST(SpinLock, ProvidesMutualExclusion) {
    SpinLock spin_lock;
    int counter = 0;
    run_on_threads(4, [&](int /*thread_index*/) {
        for (int i = 0; i < 20'000; ++i) {
            const LockGuard lock(spin_lock);
            ++counter;
        }
    });
    EXPECT_EQ(counter, 80'000);
}

TEST(SpinLock, WaiterAcquiresLockHeldBeyondSpinTimeout) {
    SpinLock spin_lock;
    std::atomic<bool> has_acquired{false};
    Latch waiter_started;
    std::thread waiter;
    {
        const LockGuard holder_lock(spin_lock);
        waiter = std::thread([&] {
            waiter_started.arrive();
            const LockGuard waiter_lock(spin_lock);
            has_acquired = true;
        });
        waiter_started.wait();
        sleep_for_observation_window();
        EXPECT_FALSE(has_acquired);
    }
    waiter.join();
    EXPECT_TRUE(has_acquired);
}

TEST(SpinLock, AssertsThatItIsLocked) {
    if (!has_assertions) GTEST_SKIP() << "assertions are disabled";
    const SpinLock spin_lock;
    EXPECT_DEATH(spin_lock.assert_held(), "is_locked");
}

}  // namespace
}  // namespace test
