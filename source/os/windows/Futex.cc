#include "os/Futex.hh"

#include <windows.h>

#include <algorithm>

namespace PTL::os {

void futex_wait(const std::atomic<std::uint32_t>& word, TimePoint deadline) noexcept {
    using std::chrono::milliseconds;
    std::uint32_t zero = 0;
    while (word.load() == 0) {
        DWORD timeout_ms = INFINITE;
        if (deadline != no_deadline) {
            const TimePoint now = Clock::now();
            if (now >= deadline) return;
            const milliseconds remaining = std::chrono::ceil<milliseconds>(deadline - now);
            const milliseconds max_timeout(INFINITE - 1);
            timeout_ms = static_cast<DWORD>(std::min(remaining, max_timeout).count());
        }
        WaitOnAddress(const_cast<std::atomic<std::uint32_t>*>(&word), &zero, sizeof zero,
                      timeout_ms);
    }
}

void futex_wake_one(const std::atomic<std::uint32_t>* word) noexcept {
    WakeByAddressSingle(const_cast<std::atomic<std::uint32_t>*>(word));
}

}  // namespace PTL::os
