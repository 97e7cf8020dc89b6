/// \file
/// `PTL::UserTaskQueue`, a placeholder for the task queue of PTL 3.
#pragma once

#include "PTL/detail/os/Config.hh"

#include <cstdint>

namespace PTL {
inline namespace v4 {

/// An empty class that PTL 3 programs pass as `ThreadPool::Config::task_queue`.
///
/// A pool uses only its own queues. The class is final, so that a custom queue is a compile error
/// instead of being ignored.
class UserTaskQueue final {
public:
    /// Ignores its argument, which is the number of workers in PTL 3.
    explicit UserTaskQueue(std::intmax_t /*worker_count*/ = -1) noexcept {}
};

}  // namespace v4
}  // namespace PTL
