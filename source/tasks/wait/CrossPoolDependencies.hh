// The registry of futures that belong to one pool and have a pending input on another.
//
// A shutdown waits for its pool's pending continuations. If the thread that shuts the pool down is
// a worker of the other pool, it may have to run those inputs. No task is blocked on them, so it
// can find them only here. Any thread may call these functions.
#pragma once

#include "PTL/detail/tasks/FutureState.hh"

#include <cstdint>

namespace PTL::detail {

/// Registers `future`, which belongs to the scheduler `scheduler_id`. The registry holds no
/// reference, so the caller must unregister the future before its inputs are released.
void register_cross_pool_dependency(FutureState& future, std::uint64_t scheduler_id) noexcept;
void unregister_cross_pool_dependency(FutureState& future) noexcept;

/// Returns the registered futures of `scheduler` that its shutdown has to wait for.
FutureStateVector list_cross_pool_dependencies(const Scheduler& scheduler) noexcept;

}  // namespace PTL::detail
