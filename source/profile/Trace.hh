/// \file
/// The trace that `PTL_TRACE` enables, in Chrome's Trace Event Format.
#pragma once

#include "PTL/detail/os/Mutex.hh"
#include "profile/TraceFile.hh"
#include "support/ThreadSharded.hh"

#include <atomic>
#include <chrono>

namespace PTL::detail {

/// The type of a trace event. Each value is the format's "ph" field.
enum class TracePhase : char {
    begin = 'B',
    end = 'E',
    async_begin = 'b',
    async_end = 'e',
    thread_name = 'M',
};

/// Formats the events of one process, and writes them to a `TraceFile` through sharded buffers.
///
/// Any thread may record events. A thread always uses the same shard, so its events stay in order.
/// A shard's mutex protects its buffer, and is acquired before the mutex of the `TraceFile`. The
/// failure handler is called without either, because it may record events itself.
class Trace {
public:
    /// Returns true if `PTL_TRACE` was set when this function was first called.
    static bool is_enabled() noexcept;

    /// Returns the trace of this process, and creates it on the first call. Returns null unless
    /// `is_enabled()`. Throws `std::system_error` if the file cannot be written.
    static Trace* get_or_start();

    /// Returns the result of `get_or_start`. If that throws, passes the exception to the failure
    /// handler, and returns null from then on.
    static Trace* try_get_current() noexcept;

    explicit Trace(const std::string& path);

    /// Records an event of the calling thread at the current time. `owner` matches an `async_begin`
    /// with its `async_end`, and is null for the other phases.
    void record_event(TracePhase phase, std::string_view name, const void* owner) noexcept;

private:
    using Clock = std::chrono::steady_clock;

    struct Shard {
        Mutex mutex;
        JsonWriter buffer PTL_GUARDED_BY(mutex);
    };

    static constexpr std::size_t shard_count = 64;
    /// A shard is written to the file when its buffer reaches this size.
    static constexpr std::size_t flush_threshold_bytes = std::size_t{32} << 10;

    /// Writes all buffers, and makes each later event go to the file immediately. It runs at exit,
    /// where later exit handlers and other threads may still record events.
    void flush_and_disable_buffering() noexcept;

    TraceFile file_;
    const std::int64_t process_id_;
    const Clock::time_point start_time_ = Clock::now();
    std::atomic<bool> is_buffering_{true};
    ThreadSharded<Shard, shard_count> shards_;
};

}  // namespace PTL::detail
