/// \file
/// Operations on all of oneTBB's worker threads, independent of any pool.
#pragma once

#include <cstddef>
#include <functional>

namespace PTL::detail {

/// Records the process of its first call. Throws `std::logic_error` in a forked child of that
/// process, where oneTBB's threads do not exist.
void throw_if_tbb_is_from_parent_process();

/// Returns true if the calling thread is running a oneTBB task, which may be a worker of a pool.
bool is_in_tbb_task() noexcept;

/// Returns the number of worker threads that oneTBB's current limit allows, which is at least 1.
/// The application's own threads are not counted.
std::size_t get_tbb_thread_count();

/// Calls `fn` once on each oneTBB worker thread, as soon as all of them are free, and waits for the
/// calls. Rethrows the first exception, and passes the others to the failure handler.
///
/// The caller must not be in a oneTBB task, because it would wait for its own thread.
void run_on_each_tbb_thread(const std::function<void()>& fn);

}  // namespace PTL::detail
