#pragma once

#include <cstddef>

namespace PTL::detail {

class Scheduler;

/// If the calling thread is a worker of a pool other than `scheduler`, blocks until only the first
/// `remaining_count` workers of `scheduler` are left, and runs the tasks of its own pool that the
/// exiting workers depend on. On any other thread, returns immediately.
void wait_for_worker_exit(Scheduler& scheduler, std::size_t remaining_count) noexcept;

}  // namespace PTL::detail
