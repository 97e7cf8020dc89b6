/// \file
/// Look-ups of the scheduler for work that names no pool.
///
/// The default pool belongs to a higher layer, so pool/DefaultPool.cc defines these functions. This
/// is the scheduler's only link-time dependency on that layer. The alternative, a callback that a
/// static initializer registers, would be dropped by the linker from a static library.
#pragma once

#include "PTL/detail/os/Config.hh"

#include <memory>

namespace PTL::detail {

class Scheduler;

/// Returns the calling worker's scheduler. On an external thread, returns
/// `thread_context.default_scheduler_override` if it is set, and else `get_default_scheduler()`.
PTL_API Scheduler& get_current_scheduler();

/// Returns the default pool's scheduler, and starts that pool if necessary.
Scheduler& get_default_scheduler();

/// Returns the default pool's scheduler, or null if that pool has not been created.
std::shared_ptr<Scheduler> find_default_scheduler() noexcept;

}  // namespace PTL::detail
