/// \file
/// Collection of the exceptions of concurrent operations.
#pragma once

#include "PTL/Cancelled.hh"
#include "PTL/Failure.hh"
#include "PTL/detail/os/Mutex.hh"
#include "PTL/detail/support/SpinLock.hh"

#include <exception>
#include <string_view>
#include <utility>

namespace PTL::detail {

/// How `FirstException` treats an exception of type `Cancelled`.
enum class CancellationRule {
    /// It is treated like any other exception.
    treat_as_error,
    /// It is stored only until another exception arrives, and it is never reported.
    prefer_errors,
};

/// Stores the first exception of several concurrent operations, for the one caller that rethrows.
///
/// Any thread may call any function. `lock_` protects the stored exception. It is a leaf lock:
/// exceptions are destroyed and reported after it has been released.
class FirstException {
public:
    /// Stores `exception`, which must not be null, if it is the first. Returns the exception that
    /// the caller should report or discard, or null if there is none.
    [[nodiscard]] std::exception_ptr record(
        std::exception_ptr exception,
        CancellationRule rule = CancellationRule::treat_as_error) noexcept {
        PTL_ASSERT(exception);
        const bool prefers_errors = rule == CancellationRule::prefer_errors;
        {
            const LockGuard lock(lock_);
            if (!exception_ || (prefers_errors && is_cancellation(exception_)))
                exception_.swap(exception);
        }
        if (exception && prefers_errors && is_cancellation(exception)) return nullptr;
        return exception;
    }

    /// Calls `record`, and passes any exception that it returns to the failure handler, with
    /// `origin`.
    void record_or_report(std::exception_ptr exception, std::string_view origin,
                          CancellationRule rule = CancellationRule::treat_as_error) noexcept {
        if (const std::exception_ptr surplus = record(std::move(exception), rule))
            report_failure(origin, surplus);
    }

    /// Returns the stored exception, or null if there is none.
    std::exception_ptr get() const noexcept {
        const LockGuard lock(lock_);
        return exception_;
    }

    /// Removes and returns the stored exception, or returns null if there is none.
    std::exception_ptr take() noexcept {
        const LockGuard lock(lock_);
        return std::exchange(exception_, nullptr);
    }

    /// Removes and throws the stored exception, if there is one.
    void rethrow_if_set() {
        if (const std::exception_ptr exception = take()) std::rethrow_exception(exception);
    }

private:
    mutable SpinLock lock_;
    std::exception_ptr exception_ PTL_GUARDED_BY(lock_);
};

}  // namespace PTL::detail
