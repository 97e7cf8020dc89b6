#include "os/Futex.hh"

#include <linux/futex.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <ctime>

namespace PTL::os {

void futex_wait(const std::atomic<std::uint32_t>& word, TimePoint deadline) noexcept {
    const bool has_deadline = deadline != no_deadline;
    while (word.load() == 0) {
        timespec timeout{};
        if (has_deadline) {
            const std::chrono::nanoseconds remaining = deadline - Clock::now();
            if (remaining.count() <= 0) return;
            timeout.tv_sec = remaining.count() / std::nano::den;
            timeout.tv_nsec = remaining.count() % std::nano::den;
        }
        syscall(SYS_futex, &word, FUTEX_WAIT_PRIVATE, 0, has_deadline ? &timeout : nullptr);
    }
}

void futex_wake_one(const std::atomic<std::uint32_t>* word) noexcept {
    syscall(SYS_futex, word, FUTEX_WAKE_PRIVATE, 1);
}

}  // namespace PTL::os
