#pragma once

#include "PTL/detail/os/Mutex.hh"
#include "PTL/detail/scheduler/ThreadContext.hh"
#include "support/FirstException.hh"
#include "support/RetryingContainers.hh"
#include "tasks/DynamicDependencies.hh"

#include <atomic>
#include <cstdint>
#include <memory>
#include <string>

namespace PTL::detail {

/// The fields of a `GroupState` that few groups need. They are allocated on first use, which keeps
/// a group cheap to construct and destroy.
struct GroupColdState {
    // These two are written only while no task is pending, so they need no lock.
    std::string long_name;
    bool is_pool_unset = false;  ///< True after `TaskGroup::set_pool(nullptr)`.

    FirstException first_exception;
    DynamicDependencies dynamic_dependencies;

    /// Protects the fields below. The two atomics may be read without it.
    Mutex mutex;

    /// Keeps the scheduler alive, because dynamic dependencies can keep the group pending after its
    /// pool has been destroyed.
    std::shared_ptr<Scheduler> scheduler PTL_GUARDED_BY(mutex);
    std::atomic<bool> is_scheduler_retained{false};

    /// The group's own tasks that are waiting for it, as at a barrier. When no other task is
    /// pending, `GroupWait` increments `wait_round` and all of them continue.
    RetryingUnorderedSet<const TaskFrame*> waiting_tasks PTL_GUARDED_BY(mutex);
    std::atomic<std::uint64_t> waiting_task_count{0};
    std::uint64_t wait_round PTL_GUARDED_BY(mutex) = 0;
};

}  // namespace PTL::detail
