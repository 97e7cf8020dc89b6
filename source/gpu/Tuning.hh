// The tuning constants of the GPU module. Each group names the rows of `bench-gpu` that it serves:
// run those before and after changing a value. docs/gpu.md states some of the values too.
#pragma once

#include <chrono>
#include <cstddef>

namespace PTL::detail::gpu_tuning {

// Streams and their selection. Row: "20,000 tiny kernels by submit".

/// The number of kernel streams of each device. With fewer streams, concurrent launches wait for
/// each other inside the driver.
inline constexpr std::size_t kernel_stream_count = 16;
/// The number of events created in advance for each stream. Creating an event takes 1 µs at
/// start-up, and milliseconds while other threads are launching.
inline constexpr std::size_t initial_events_per_stream = 512;
/// Launches count as contended once threads are launching on this many streams concurrently.
inline constexpr int min_contended_stream_count = 3;
/// The selection cost of each thread that is launching on a stream. A queued submission costs 1.
inline constexpr std::size_t launching_thread_cost = 4;

// Long kernels. Rows: "CPU tasks while N kernels of M ms run".

/// A busy stream that has completed nothing for this long is stalled, and new items avoid it.
inline constexpr std::chrono::microseconds stall_threshold{200};
/// The selection cost of a stalled stream, which exceeds that of any realistic queue.
inline constexpr std::size_t stalled_stream_cost = std::size_t{1} << 20;
/// With work in flight, the poller sleeps for the time since its last progress divided by this, so
/// that the added latency is a small fraction of the kernel's duration.
inline constexpr int poller_sleep_divisor = 64;
inline constexpr std::chrono::microseconds max_poller_sleep{2000};

// Completion latency. Rows: "Tiny kernel by submit and get", "Tiny kernel followed by a CPU
// continuation", "One sum of N floats".

/// How long a thread that waits for the only item in flight queries that item's event itself.
inline constexpr std::chrono::microseconds max_inline_poll_duration{50};
/// How long the poller spins before it yields. An earlier yield would often lose the CPU for a
/// whole time slice, just before a short item completes.
inline constexpr std::chrono::microseconds poller_spin_duration{50};
/// How long the poller polls before it sleeps if no work is in flight, since another item often
/// follows. With work in flight it polls for `gpu_spin_duration`, as a waiting thread does.
inline constexpr std::chrono::microseconds idle_poll_duration{200};

// Query rate while threads are launching. Row: "20,000 tiny kernels by submit".

/// The interval between rounds of queries is the larger of `min_contended_poll_interval` and the
/// duration of the last round times `poll_interval_factor`.
inline constexpr std::chrono::microseconds min_contended_poll_interval{25};
inline constexpr int poll_interval_factor = 4;
/// Launches have paused once there has been none for this long. A thread that launches in a loop
/// leaves shorter gaps, and no kernel completes sooner.
inline constexpr std::chrono::microseconds max_launch_gap{3};

// Fusion and completion throughput. Rows: "20,000 × sum of N floats", "20,000 ×
// transform_reduce of N floats".

/// An item with more indices is launched alone. It fills the device, and would delay the completion
/// of the other items of a shared launch.
inline constexpr std::size_t max_shared_index_count = std::size_t{1} << 17;
/// The number of batches to which a thread can append.
inline constexpr std::size_t cached_batch_count = 8;
/// The storage and the permits of a batch grow by this factor, so that most items need neither an
/// allocation nor an update of the shared `InFlightLimiter`.
inline constexpr std::size_t batch_growth_factor = 4;
/// The number of items for which a new batch reserves storage.
inline constexpr std::size_t initial_batch_capacity = 16;
/// This many pending batches mean that the poller is delayed, so the producer launches them.
inline constexpr std::size_t max_pending_batch_count = 64;
/// The number of partly filled launches that one flush searches for a match.
inline constexpr std::size_t max_open_launch_count = 8;
/// A fused launch is deferred while its stream has this many submissions, because CUDA blocks the
/// caller, which may be the poller, when the stream's queue is full.
inline constexpr std::size_t max_submissions_per_stream = 256;
/// The number of items that the poller completes before it launches and queries again, and the
/// number in each completion task that it schedules on a pool.
inline constexpr std::size_t completion_batch_size = 32;
/// The number of result blocks that are pinned together, because pinning takes milliseconds.
inline constexpr std::size_t result_blocks_per_allocation = 1024;

// Grid size of a reduction. Rows: "One sum of N floats", "One transform_reduce of N floats". These
// values determine the order of a reduction, so changing one changes floating-point results.

/// A grid whose blocks are all resident concurrently completes soonest.
inline constexpr std::size_t max_reduction_block_count = 512;
/// From this many indices on, more blocks balance the load better.
inline constexpr std::size_t min_long_reduction_index_count = std::size_t{1} << 28;
inline constexpr std::size_t max_long_reduction_block_count = 8192;

// Grid size of a `for_each`. Rows: "One for_each of N indices".

/// Each index has its own thread until a launch has more than a device can keep resident.
inline constexpr std::size_t resident_thread_count = std::size_t{1} << 19;
inline constexpr std::size_t max_indices_per_thread = 8;
/// The blocks of an item that would need more process several tiles each.
inline constexpr std::size_t max_for_each_block_count = std::size_t{1} << 24;

// Buffer cache. Rows: "Create and destroy a Buffer of N bytes", the corresponding PinnedBuffer
// rows, and "20,000 × Buffer, for_each and sum of N floats".

/// Device blocks up to this size are rounded to size classes, and are cached without a limit.
inline constexpr std::size_t max_small_buffer_bytes = std::size_t{1} << 20;
/// Larger blocks are cached up to the device's memory divided by this. For a block above that
/// limit, the microseconds of a pool allocation are negligible compared with the work that uses it.
inline constexpr std::size_t large_cache_divisor = 128;
/// An allocation that misses a cache of more than this size flushes the cache first.
inline constexpr std::size_t cache_flush_threshold_bytes = std::size_t{256} << 20;

// Copies of pageable memory. Rows: "Upload of N bytes from pageable memory", "Download of N bytes
// to pageable memory".

inline constexpr std::size_t copy_stream_count = 2;
/// Each chunk has a fixed cost of some microseconds on the bus.
inline constexpr std::size_t min_copy_chunk_bytes = std::size_t{512} << 10;
/// Larger chunks balance poorly among the copy tasks.
inline constexpr std::size_t max_copy_chunk_bytes = std::size_t{4} << 20;
/// The maximum number of tasks that perform one copy. This many threads saturate the bus.
inline constexpr std::size_t max_copy_task_count = 12;
inline constexpr std::size_t staging_buffer_count = 16;
/// The caller enqueues a copy of up to this size itself, which is faster than scheduling a task.
inline constexpr std::size_t max_direct_copy_bytes = std::size_t{128} << 10;
inline constexpr std::size_t bounce_buffer_count = 16;

// No benchmark row measures the following.

/// A device has only eight hardware queues, and creating a stream later may wait for its kernels,
/// so `from_event` uses a few streams that are created at start-up.
inline constexpr std::size_t event_wait_stream_count = 4;
/// The number of external streams that the poller queries in a round, even if it has other work.
inline constexpr int min_external_streams_per_round = 4;
/// A callable that runs for longer is not just launching, and may be blocked on the waiting thread.
inline constexpr std::chrono::seconds max_callable_duration{1};
/// A `sum` of host memory with fewer elements is not split into tasks. Changing this value changes
/// floating-point results.
inline constexpr std::size_t min_parallel_sum_element_count = std::size_t{1} << 16;

}  // namespace PTL::detail::gpu_tuning
