/// \file
/// Helpers for tests with several threads.
#pragma once

#include <functional>

namespace test {

/// Calls `fn(thread_index)` on `thread_count` new threads, which start together, and joins them.
void run_on_threads(int thread_count, const std::function<void(int)>& fn);

/// Returns the number of threads in this process whose names start with "PTL worker".
int get_worker_thread_count();

}  // namespace test
