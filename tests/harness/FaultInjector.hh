/// \file
/// Deterministic fault injection.
#pragma once

#include <atomic>

namespace test {

/// Makes the Nth call of one kind fail, on whichever thread it occurs. Any thread may use it.
class FaultInjector {
public:
    /// Exempts the calling thread from all injectors for a scope, for code that is not under test.
    class ScopedFaultSuppression {
    public:
        ScopedFaultSuppression() noexcept { ++suppression_depth; }
        ~ScopedFaultSuppression() { --suppression_depth; }

        ScopedFaultSuppression(const ScopedFaultSuppression&) = delete;
        ScopedFaultSuppression& operator=(const ScopedFaultSuppression&) = delete;
    };

    /// Makes `should_fail` return true once, for the call numbered `call_number`, from 1.
    void fail_nth_call(long call_number) noexcept { remaining_call_count_ = call_number; }

    /// Cancels any pending fault. Returns true if the fault had already been injected.
    bool reset_and_check_triggered() noexcept { return remaining_call_count_.exchange(0) <= 0; }

    /// Counts one call of the operation, and returns true if that call must fail.
    bool should_fail() noexcept {
        return suppression_depth == 0 && remaining_call_count_.load() > 0 &&
               remaining_call_count_.fetch_sub(1) == 1;
    }

private:
    static inline thread_local int suppression_depth = 0;

    std::atomic<long> remaining_call_count_{0};
};

/// Controls `operator new`, in programs that link tests/stress/FaultInjectionHooks.cc.
inline FaultInjector allocation_fault_injector;
/// Controls the calls of the simulated GPU back end.
inline FaultInjector device_fault_injector;
/// Controls `pthread_create`, in programs that link tests/stress/FaultInjectionHooks.cc.
inline FaultInjector thread_fault_injector;

}  // namespace test
