/// \file
/// `PTL::ThreadData`, the per-thread record of the PTL 3 interface.
#pragma once

#include "PTL/detail/os/Config.hh"

namespace PTL {
inline namespace v4 {

/// Describes a thread to the application. The scheduler does not read it, so the application may
/// modify or replace it.
///
/// \code
/// const PTL::ThreadData* data = PTL::ThreadData::GetInstance();
/// bool is_in_task = data && data->within_task;
/// \endcode
class PTL_API ThreadData {
public:
    /// Sets `thread_pool` to `pool`, and the flags to false.
    explicit ThreadData(ThreadPool* pool) noexcept : thread_pool(pool) {}

    /// Returns a reference to the calling thread's pointer, which the application may assign.
    ///
    /// On a worker, it initially points to data that the pool owns. The constructor of a pool makes
    /// the calling thread's pointer refer to new data, which the application owns and may `delete`.
    /// On any other thread it is null.
    static ThreadData*& GetInstance();

    bool is_main = false;      ///< True on the thread that created the pool.
    bool within_task = false;  ///< True on a worker, except in the initializer and the finalizer.
    ThreadPool* thread_pool;   ///< The pool that the thread works for or has created.
};

}  // namespace v4
}  // namespace PTL
