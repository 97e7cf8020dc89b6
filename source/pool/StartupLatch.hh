/// \file
/// Waiting for new worker threads to run their initializers.
#pragma once

#include "PTL/detail/os/AllocationRetry.hh"
#include "PTL/detail/os/Mutex.hh"
#include "support/SpinWait.hh"

#include <cstddef>
#include <exception>
#include <latch>
#include <utility>

namespace PTL::detail {

/// A countdown latch that also collects the result of each new worker's initializer.
///
/// Each new thread calls `arrive` once. The thread that resizes the pool calls `cancel_arrivals`
/// for the threads that it could not start, and then `wait`. `mutex_` protects the results.
///
/// `wait` can return before the last `arrive` has returned, so each thread must share ownership of
/// the latch.
class StartupLatch {
public:
    struct Results {
        std::size_t ready_count = 0;                    ///< The workers that started successfully.
        RetryingVector<std::exception_ptr> exceptions;  ///< Of the others, in order of arrival.
    };

    explicit StartupLatch(std::size_t thread_count)
        : latch_(static_cast<std::ptrdiff_t>(thread_count)) {}

    /// Reports that the calling worker is ready if `exception` is null, and else that it failed.
    void arrive(std::exception_ptr exception) noexcept {
        {
            const LockGuard lock(mutex_);
            if (exception) {
                results_.exceptions.push_back(std::move(exception));
            } else {
                ++results_.ready_count;
            }
        }
        latch_.count_down();
    }

    /// Stops waiting for `thread_count` threads, which will never call `arrive`.
    void cancel_arrivals(std::size_t thread_count) noexcept {
        latch_.count_down(static_cast<std::ptrdiff_t>(thread_count));
    }

    /// Blocks until all threads have arrived or been cancelled, and returns their results.
    Results wait() noexcept {
        // Threads usually start in less time than blocking and waking would take.
        for (SpinWait spin_wait; !latch_.try_wait() && spin_wait.spin_once();) continue;
        latch_.wait();
        const LockGuard lock(mutex_);
        return std::move(results_);
    }

private:
    std::latch latch_;
    Mutex mutex_;
    Results results_ PTL_GUARDED_BY(mutex_);
};

}  // namespace PTL::detail
