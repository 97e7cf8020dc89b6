/// \file
/// A mutex, lock guards and a condition variable that Clang's thread-safety analysis understands.
/// They behave like the standard types, which carry no annotations in libstdc++.
#pragma once

#include "PTL/detail/os/Assert.hh"
#include "PTL/detail/os/ThreadSafety.hh"

#include <chrono>
#include <condition_variable>
#include <mutex>

namespace PTL::detail {

/// A `std::mutex` that `PTL_GUARDED_BY` and `PTL_REQUIRES` can name.
class PTL_CAPABILITY Mutex {
public:
    void lock() PTL_ACQUIRE() PTL_NO_THREAD_SAFETY_ANALYSIS { native_mutex_.lock(); }
    bool try_lock() noexcept PTL_TRY_ACQUIRE(true) PTL_NO_THREAD_SAFETY_ANALYSIS {
        return native_mutex_.try_lock();
    }
    void unlock() noexcept PTL_RELEASE() PTL_NO_THREAD_SAFETY_ANALYSIS { native_mutex_.unlock(); }

    /// Declares that the caller holds the mutex, where the analysis cannot deduce it, as in a
    /// lambda. It checks nothing at run time.
    void assert_held() const noexcept PTL_ASSERT_CAPABILITY() {}

private:
    friend class ConditionVariable;

    std::mutex native_mutex_;
};

/// Holds a `Mutex` or a `SpinLock` for a scope, like `std::lock_guard`.
template <class Lockable>
class PTL_SCOPED_CAPABILITY LockGuard {
public:
    explicit LockGuard(Lockable& lockable) PTL_ACQUIRE(lockable) : lockable_(lockable) {
        lockable.lock();
    }
    /// Takes ownership of a lock that the caller has already acquired.
    LockGuard(Lockable& lockable, std::adopt_lock_t /*tag*/) noexcept PTL_REQUIRES(lockable)
        : lockable_(lockable) {}
    ~LockGuard() PTL_RELEASE() { lockable_.unlock(); }

    LockGuard(const LockGuard&) = delete;
    LockGuard& operator=(const LockGuard&) = delete;

private:
    Lockable& lockable_;
};

/// A guard that can release and reacquire its lock, like `std::unique_lock`. It is not movable.
template <class Lockable>
class PTL_SCOPED_CAPABILITY UniqueLock {
public:
    explicit UniqueLock(Lockable& lockable) PTL_ACQUIRE(lockable)
        : lockable_(lockable), owns_lock_(true) {
        lockable.lock();
    }
    /// Takes ownership of a lock that the caller has already acquired.
    UniqueLock(Lockable& lockable, std::adopt_lock_t /*tag*/) noexcept PTL_REQUIRES(lockable)
        : lockable_(lockable), owns_lock_(true) {}
    /// Does not acquire the lock. Call `lock` or `try_lock` later.
    UniqueLock(Lockable& lockable, std::defer_lock_t /*tag*/) noexcept PTL_EXCLUDES(lockable)
        : lockable_(lockable), owns_lock_(false) {}
    ~UniqueLock() PTL_RELEASE() {
        if (owns_lock_) lockable_.unlock();
    }

    UniqueLock(const UniqueLock&) = delete;
    UniqueLock& operator=(const UniqueLock&) = delete;

    void lock() PTL_ACQUIRE() {
        PTL_ASSERT(!owns_lock_, "the guard already owns its lock");
        lockable_.lock();
        owns_lock_ = true;
    }
    bool try_lock() noexcept PTL_TRY_ACQUIRE(true) {
        PTL_ASSERT(!owns_lock_, "the guard already owns its lock");
        owns_lock_ = lockable_.try_lock();
        return owns_lock_;
    }
    void unlock() noexcept PTL_RELEASE() {
        PTL_ASSERT(owns_lock_, "the guard does not own its lock");
        lockable_.unlock();
        owns_lock_ = false;
    }

    bool owns_lock() const noexcept { return owns_lock_; }

private:
    friend class ConditionVariable;

    Lockable& lockable_;
    bool owns_lock_;
};

/// A `std::condition_variable` for `UniqueLock<Mutex>`.
///
/// Each wait requires that `lock` owns its mutex. A predicate that reads guarded members needs an
/// annotation of its own: `[this]() PTL_REQUIRES(mutex_) { return is_ready_; }`.
class ConditionVariable {
public:
    void notify_one() noexcept { native_condition_.notify_one(); }
    void notify_all() noexcept { native_condition_.notify_all(); }

    /// Blocks until a notification or a spurious wakeup.
    void wait(UniqueLock<Mutex>& lock) { native_condition_.wait(NativeLock(lock).get()); }

    /// Blocks until `predicate()` returns true.
    template <class Predicate>
    void wait(UniqueLock<Mutex>& lock, Predicate predicate) PTL_NO_THREAD_SAFETY_ANALYSIS {
        while (!predicate()) wait(lock);
    }

    /// Blocks until `predicate()` returns true or `timeout` has elapsed. Returns the last result of
    /// `predicate()`.
    template <class Rep, class Period, class Predicate>
    bool wait_for(UniqueLock<Mutex>& lock, std::chrono::duration<Rep, Period> timeout,
                  Predicate predicate) {
        return native_condition_.wait_for(NativeLock(lock).get(), timeout, std::move(predicate));
    }

private:
    /// Presents a `UniqueLock` as the `std::unique_lock` that the standard type requires. The
    /// `UniqueLock` remains responsible for unlocking.
    class NativeLock {
    public:
        explicit NativeLock(UniqueLock<Mutex>& lock) noexcept
            : lock_(lock.lockable_.native_mutex_, std::adopt_lock) {
            PTL_ASSERT(lock.owns_lock(), "a wait requires the lock");
        }
        ~NativeLock() { static_cast<void>(lock_.release()); }

        NativeLock(const NativeLock&) = delete;
        NativeLock& operator=(const NativeLock&) = delete;

        std::unique_lock<std::mutex>& get() noexcept { return lock_; }

    private:
        std::unique_lock<std::mutex> lock_;
    };

    std::condition_variable native_condition_;
};

}  // namespace PTL::detail
