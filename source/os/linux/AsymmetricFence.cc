#include "os/AsymmetricFence.hh"

#include <linux/membarrier.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <cstdio>
#include <cstdlib>

namespace PTL::os {
namespace {

std::atomic<bool> is_heavy_fence_enabled{false};

bool try_membarrier(int command) noexcept {
    return syscall(SYS_membarrier, command, 0, 0) == 0;
}

}  // namespace

bool enable_heavy_fence() noexcept {
    if (try_membarrier(MEMBARRIER_CMD_REGISTER_PRIVATE_EXPEDITED))
        is_heavy_fence_enabled.store(true);
    return is_heavy_fence_enabled.load();
}

void heavy_fence() noexcept {
    if (!is_heavy_fence_enabled.load()) return;
    while (!try_membarrier(MEMBARRIER_CMD_PRIVATE_EXPEDITED)) {
        if (errno == ENOMEM) continue;
        // Continuing without the fence could run a task twice.
        std::perror(
            "PTL: membarrier was permitted when the first pool started, but now fails; install "
            "seccomp filters before creating a pool");
        std::abort();
    }
}

}  // namespace PTL::os
