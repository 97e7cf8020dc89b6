/// \file
/// The thread-local pointer that `ThreadData::GetInstance` returns by reference.
///
/// In the PTL 3 interface this slot belongs to the application, which may overwrite it, and may
/// delete the *creator data* that the constructor of a pool has stored there. The library therefore
/// never frees that data, and keeps no scheduler state in it.
#pragma once

#include "PTL/ThreadData.hh"

#include <cstdint>

namespace PTL::detail {

class Scheduler;

/// The slot of one thread, and the origin of its contents. Only that thread accesses it.
struct ThreadDataSlot {
    /// The pointer that the application sees.
    ThreadData* data = nullptr;
    /// The data of the innermost `ThreadDataScope`, or null on an external thread.
    ThreadData* worker_data = nullptr;
    /// The creator data of the last pool that the thread created. It is only compared, because the
    /// application may have deleted it.
    ThreadData* creator_data = nullptr;
    /// The scheduler id of that pool.
    std::uint64_t creator_scheduler_id = 0;
    /// True if the creator data of that pool has not been allocated yet.
    bool is_deferred = false;
};

/// Stores new creator data for the pool of `scheduler` in the calling thread's slot.
///
/// If the thread has never called `ThreadData::GetInstance`, the allocation is deferred until its
/// first call. An application that does not use the slot thus has nothing to delete.
void install_creator_thread_data(const Scheduler& scheduler);

/// On a worker, stores the worker's data in the slot again if the slot still holds the creator data
/// for the pool of `scheduler`. The destructor of that pool calls it.
void restore_worker_thread_data(const Scheduler& scheduler) noexcept;

/// Stores `worker_data` in the calling thread's slot. The destructor restores the previous state.
class ThreadDataScope {
public:
    explicit ThreadDataScope(ThreadData& worker_data) noexcept;
    ~ThreadDataScope();

    ThreadDataScope(const ThreadDataScope&) = delete;
    ThreadDataScope& operator=(const ThreadDataScope&) = delete;

private:
    ThreadDataSlot outer_slot_;
};

}  // namespace PTL::detail
