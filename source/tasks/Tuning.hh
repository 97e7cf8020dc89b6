// The tuning constants of futures and waiting. Where a comment names rows of docs/performance.md,
// run those before and after a change.
#pragma once

#include <chrono>
#include <cstddef>

namespace PTL::detail::tuning {

/// After a wakeup that yields no task, a waiting worker ignores notifications of new work for a
/// time that doubles between these bounds. The lower is about the cost of one sleep and wakeup. The
/// upper bounds the delay before it finds a dependency. No benchmark row sleeps in this way.
inline constexpr std::chrono::microseconds min_sleep_backoff{50};
inline constexpr std::chrono::microseconds max_sleep_backoff{2000};

/// A group whose wait is shorter than this gained nothing from thieves, so its owner starts
/// `steal_backoff`. Rows: "Fibonacci(22)", "Ten-way tree of height 3".
inline constexpr std::chrono::microseconds min_parallel_wait_duration{5};

/// How many steps a worker runs from its own deque before it returns to its loop, where it checks
/// its mailbox and the shared queues. Row: "Pipeline of three tiny stages".
inline constexpr int max_consecutive_step_count = 256;

/// How many scopes or edges one search for a deadlock visits. It bounds the cost of the search, and
/// docs/guarantees.md states it as a limit of the detection.
inline constexpr std::size_t max_deadlock_search_size = 1000;

/// The first limit of the search for a cycle through a returned future, and the factor by which the
/// limit grows. Most returned futures have fewer inputs than the first limit, so one round is
/// enough. Row: "Fibonacci(28) by coroutines".
inline constexpr std::size_t initial_cycle_search_size = 8;
inline constexpr std::size_t cycle_search_growth_factor = 5;

}  // namespace PTL::detail::tuning
