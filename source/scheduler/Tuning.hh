// The scheduler's tuning constants. No value here affects correctness.
//
// The comments name the rows of docs/performance.md that exercise each constant. Run those rows
// before and after a change.
#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>

namespace PTL::detail::tuning {

// Deques and stealing.

/// The capacity of a new or shrunk deque. With its one padding slot, the array takes 16 KiB.
/// Rows: "Fibonacci(34)", which never grows it, and the memory table.
inline constexpr std::size_t initial_deque_capacity = 255;

/// How many tasks a search for a specific task examines from one end of a deque.
/// Rows: "12 queens", "Ten-way tree of height 6".
inline constexpr std::ptrdiff_t max_scan_depth = 16;

/// The most tasks that one steal, or one pop from an injection queue, takes.
/// Rows: "1,000,000 tiny tasks from a task", "1,000,000 tiny tasks from the main thread".
inline constexpr std::size_t max_batch_size = 64;

/// How many consecutive tasks of one group a thief must find to steal more than one. A shorter
/// sequence is usually one level of a recursion, where a single task is a large subtree.
/// Rows: "64 tasks of 2 µs from a task", "12 queens".
inline constexpr std::ptrdiff_t min_batch_length = 8;

/// How often a thief polls a locked deque before it calls `SpinLock::lock`, which yields the CPU.
/// Row: "12 queens" with more workers than cores.
inline constexpr int max_steal_lock_spin_count = 100;

/// A stolen task that runs for less than this was not worth stealing, and starts `steal_backoff`.
/// Rows: "Fibonacci(22)", "1,000,000 tiny tasks from a task".
inline constexpr std::chrono::microseconds min_stolen_task_duration{1};

/// For how long thieves do not ask a worker to publish after its tasks proved too short to share.
/// Rows: "Fibonacci(22)", "Ten-way tree of height 3", "Pipeline of three tiny stages".
inline constexpr std::chrono::microseconds steal_backoff{10};

/// Above this mean duration of stolen tasks, an owner publishes before it starts each task while
/// workers are idle.
/// Row: "16 tasks of 20 µs from a task".
inline constexpr std::chrono::nanoseconds min_long_task_duration{1500};

// Injection queues.

/// How many slots ahead the producer prefetches for writing.
/// Row: "1,000,000 tiny tasks from the main thread".
inline constexpr std::uint64_t injection_prefetch_distance = 8;

/// A consumer backs off if its last batch took less than `short_batch_duration` plus
/// `short_task_duration` for each task. The former is also the first backoff.
/// Rows: "10,000 tiny tasks from the main thread", "1,000,000 tiny tasks from the main thread".
inline constexpr std::chrono::nanoseconds short_batch_duration{1000};
inline constexpr std::chrono::nanoseconds short_task_duration{100};

/// A consumer's backoff is at most this times the worker count, so that the pool as a whole still
/// polls the queue about this often.
/// Rows: "1,000,000 tiny tasks from the main thread", "64 tasks of 2 µs from the main thread".
inline constexpr std::chrono::nanoseconds max_injection_backoff_per_worker{4000};

// The overflow queue.

/// How many scopes `OverflowQueue::try_pop_if` tests while it holds the mutex. It bounds a worst
/// case that no benchmark row reaches.
inline constexpr int max_scanned_scope_count = 64;

/// How many stale entries a waiting worker leaves in the queues before it removes them all. It
/// bounds memory rather than time: see the test `Footprint.LongTaskUsingFuturesHasBoundedMemory`.
inline constexpr std::size_t min_stale_entry_count = 1024;

// The worker loop.

/// After this many consecutive tasks from the tail of its deque, a worker takes an old task, so
/// that a task that respawns itself cannot starve the others.
/// Row: "1,000,000 tiny tasks from a task".
inline constexpr std::uint32_t fairness_interval = 4096;

/// How many parked workers one worker unparks at a time.
/// Row: "Completion of 256 tasks of 2 µs after 5 ms idle".
inline constexpr int max_wakeup_count = 3;

// Step durations in graphs and pipelines.
// Rows: "Wavefront of 160,000 tiny nodes", "Wavefront of 10,000 nodes of 1 µs",
// "Pipeline with a parallel stage of 0.3 µs".

/// The estimate before the first sample.
inline constexpr std::chrono::nanoseconds initial_step_duration{400};

/// The cost of reading the clock, which is subtracted from each sample.
inline constexpr std::chrono::nanoseconds clock_read_duration{30};

/// A sample is limited to this multiple of the threshold, which bounds the effect of one
/// preemption on the estimate.
inline constexpr int max_step_sample_ratio = 32;

/// Each sample moves the estimate by the reciprocal of this value.
inline constexpr int step_smoothing_divisor = 8;

/// How many steps pass between samples: for long steps, for short ones, and for those under twice
/// `clock_read_duration`. They are primes, so that sampling does not alias with periodic work.
inline constexpr int long_step_sample_period = 7;
inline constexpr int short_step_sample_period = 23;
inline constexpr int trivial_step_sample_period = 251;

}  // namespace PTL::detail::tuning
