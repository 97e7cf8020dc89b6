#include "PTL/detail/os/Mutex.hh"

#include "tests/harness/Threads.hh"
#include "tests/harness/Waiting.hh"

#include <gtest/gtest.h>

#include <mutex>
#include <stdexcept>

namespace test {
namespace {

using PTL::detail::ConditionVariable;
using PTL::detail::LockGuard;
using PTL::detail::Mutex;
using PTL::detail::UniqueLock;

/// Probes from another thread, because the owner of a `std::mutex` must not call `try_lock`.
bool is_locked(Mutex& mutex) {
    bool has_acquired = false;
    run_on_threads(1, [&](int /*thread_index*/) {
        UniqueLock lock(mutex, std::defer_lock);
        has_acquired = lock.try_lock();
        EXPECT_EQ(lock.owns_lock(), has_acquired);
    });
    return !has_acquired;
}

TEST(LockGuard, HoldsLockForScope) {
    Mutex mutex;
    {
        const LockGuard lock(mutex);
        EXPECT_TRUE(is_locked(mutex));
    }
    EXPECT_FALSE(is_locked(mutex));
}

TEST(LockGuard, ReleasesAdoptedLock) {
    Mutex mutex;
    mutex.lock();
    {
        const LockGuard lock(mutex, std::adopt_lock);
    }
    EXPECT_FALSE(is_locked(mutex));
}

TEST(UniqueLock, ReleasesAndReacquiresLock) {
    Mutex mutex;
    {
        UniqueLock lock(mutex);
        lock.unlock();
        EXPECT_FALSE(lock.owns_lock());
        EXPECT_FALSE(is_locked(mutex));
        lock.lock();
        EXPECT_TRUE(lock.owns_lock());
        EXPECT_TRUE(is_locked(mutex));
    }
    EXPECT_FALSE(is_locked(mutex));
}

TEST(ConditionVariable, WaitsUntilPredicateIsTrue) {
    Mutex mutex;
    ConditionVariable index_changed;
    int next_index = 0;
    run_on_threads(4, [&](int thread_index) {
        UniqueLock lock(mutex);
        index_changed.wait(lock, [&] { return next_index == thread_index; });
        EXPECT_EQ(next_index++, thread_index);
        index_changed.notify_all();
    });
}

TEST(ConditionVariable, TimedWaitReturnsPredicateAndKeepsLock) {
    Mutex mutex;
    ConditionVariable condition;
    UniqueLock lock(mutex);
    EXPECT_FALSE(condition.wait_for(lock, 1ms, [] { return false; }));
    EXPECT_TRUE(condition.wait_for(lock, 1h, [] { return true; }));
    EXPECT_TRUE(is_locked(mutex));
}

TEST(ConditionVariable, KeepsLockIfPredicateThrows) {
    Mutex mutex;
    ConditionVariable condition;
    UniqueLock lock(mutex);
    const auto throw_error = []() -> bool { throw std::runtime_error("predicate"); };
    EXPECT_THROW(condition.wait_for(lock, 1h, throw_error), std::runtime_error);
    EXPECT_TRUE(is_locked(mutex));
}

}  // namespace
}  // namespace test
