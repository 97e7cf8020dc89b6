#pragma once

#include "PTL/detail/os/Mutex.hh"
#include "tasks/wait/Wait.hh"

namespace PTL::detail {

/// An edge of the global wait-for graph: the tasks on one thread's stack wait for a condition.
///
/// A thread creates one before it first sleeps in a wait without a deadline. Deadlock detection
/// reads these edges, and so does a worker that must learn what a task on another pool requires of
/// its own. A thread that runs no task is not registered, because nothing can depend on it.
class BlockedWait {
public:
    /// Registers the calling thread's wait, and wakes the waiting workers to examine it.
    explicit BlockedWait(WaitCondition& wait_condition) noexcept;
    ~BlockedWait();

    BlockedWait(const BlockedWait&) = delete;
    BlockedWait& operator=(const BlockedWait&) = delete;

    /// Sets `is_asleep`. Only the waiting thread calls it.
    void set_asleep(bool value) noexcept;

    WaitCondition& condition;
    const TaskFrame* const frame = thread_context.frame;    ///< The innermost task, or null.
    Scheduler* const scheduler = thread_context.scheduler;  ///< Null for an external thread.
    const Worker* const worker;                             ///< Null for an external thread.
    /// True while the thread is a worker that has found no task to run. The registry's mutex
    /// protects it.
    bool is_asleep = false;
};

using BlockedWaitList = RetryingVector<const BlockedWait*>;

/// The blocked waits of all threads in the process.
///
/// A wait cannot return while another thread holds `mutex`, so that thread may read each wait's
/// frames and condition. It is the outermost lock of this layer.
struct BlockedWaitRegistry {
    /// Returns the registry. A forked child gets a new, empty one.
    static BlockedWaitRegistry& get_instance();

    Mutex mutex;
    BlockedWaitList waits PTL_GUARDED_BY(mutex);
};

}  // namespace PTL::detail
