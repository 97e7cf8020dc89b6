#include "PTL/detail/support/SpinLock.hh"

#include "support/SpinWait.hh"

namespace PTL::detail {

PTL_NO_THREAD_SAFETY_ANALYSIS void SpinLock::lock_slow_path() noexcept {
    constexpr std::chrono::microseconds retry_interval{50};
    SpinWait spin_wait;
    while (is_locked() || !try_lock()) {
        // Yielding alone would never give the CPU to a holder of lower priority.
        if (!spin_wait.spin_once()) os::sleep_for(retry_interval);
    }
}

}  // namespace PTL::detail
