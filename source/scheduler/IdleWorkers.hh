#pragma once

#include "PTL/detail/os/Atomic.hh"
#include "PTL/detail/os/ThreadSafety.hh"
#include "PTL/detail/support/SpinLock.hh"
#include "scheduler/Tuning.hh"

#include <atomic>
#include <chrono>
#include <cstdint>
#include <functional>
#include <optional>
#include <utility>

namespace PTL::detail {

/// Tracks the workers of one pool that have no task, and decides when to unpark one.
///
/// An idle worker is either *searching* (polling all queues) or *parked* (blocked on a futex).
/// As with Tokio's searching workers and Go's spinning threads, new work unparks a worker only if
/// none is searching, and the last searcher to find work unparks its replacement.
///
/// Invariant: while a task is queued and a worker is parked, some thread is searching, is
/// rechecking the queues after `prepare_park`, or is about to unpark a worker. See "Parking" in
/// docs/architecture/scheduler.md.
///
/// The class also holds the pool's life cycle: *open*, then *draining* once shutdown is requested,
/// then *closed* once no work is left. A new instance is closed.
///
/// `lock_` protects the stack of parked workers, the park epoch, and changes to the parked count
/// and the worker count. The searching count changes without it. No other lock is taken under it.
class IdleWorkers {
public:
    /// The park state of one worker, and its node in the stack of parked workers.
    class Parker {
    public:
        /// Makes `park` release the worker's thread instead of blocking it, for threads that belong
        /// to oneTBB. Unparking such a worker calls `resume_callback`, which must find it a thread.
        void set_resume_callback(std::move_only_function<void()> resume_callback) {
            resume_callback_ = std::move(resume_callback);
        }

    private:
        friend class IdleWorkers;

        // The values of `state_`. `os::futex_wait` blocks while it is 0.
        static constexpr std::uint32_t parked = 0;
        static constexpr std::uint32_t notified = 1;
        static constexpr std::uint32_t thread_released = 2;

        std::atomic<std::uint32_t> state_{parked};
        Parker* next_parked_ = nullptr;
        std::move_only_function<void()> resume_callback_;
    };

    /// A counter that changes whenever any worker of the pool parks or is unparked.
    using ParkEpoch = std::uint64_t;

    // State transitions, which are called by or on behalf of one worker.

    /// Adds a worker to the pool. It starts as running, not as idle.
    void register_worker() noexcept;

    /// Removes a running worker from the pool, and notifies the others.
    void unregister_worker() noexcept;

    /// Moves the calling worker from the running to the searching state.
    /// Returns the number of searching workers, including the caller.
    std::uint32_t start_searching() noexcept;

    /// Moves the calling worker from the searching to the running state. If it was the last
    /// searcher, unparks another worker, because more tasks may be queued.
    void stop_searching() noexcept;

    /// Moves the calling worker from the searching to the parked state and pushes `parker` on the
    /// parked stack. Does not block; call `park` next.
    ///
    /// Returns the park epoch if the caller was the last searcher. The caller must then call
    /// `Scheduler::request_push_notifications` and recheck all queues, or a wakeup can be lost.
    /// Returns `std::nullopt` if other workers are searching, or if the pool is closed. In a closed
    /// pool the caller stays searching, and `park` returns immediately.
    std::optional<ParkEpoch> prepare_park(Parker& parker) noexcept;

    /// Blocks until the worker is unparked, and returns true with the worker counted as searching.
    ///
    /// If `parker` has a resume callback, never blocks: it returns false unless the worker has been
    /// unparked already. The calling thread must then not access the worker again.
    static bool park(Parker& parker) noexcept;

    /// Closes the pool and unparks all workers, provided that all of them are parked and that none
    /// has been unparked since `prepare_park` returned `epoch`.
    void close_if_all_parked(ParkEpoch epoch) noexcept;

    // Notifications, which any thread may send.

    /// Wakes the threads that wait on `work_available_key`, and unparks a worker if none is
    /// searching. Call it after making a task visible in a queue that had a notification request.
    /// Returns false if the pool is closed, so that no worker will run the task.
    bool notify_work_available() noexcept;

    /// Unparks up to `tuning::max_wakeup_count` workers, for as long as fewer than
    /// `get_target_count()` workers are searching.
    template <class GetTargetCount>
    void unpark_additional_workers(GetTargetCount get_target_count) noexcept {
        for (int wakeup_count = 0; wakeup_count < tuning::max_wakeup_count; ++wakeup_count) {
            const std::uint64_t state = state_.load();
            if (get_parked_count(state) == 0 || get_searching_count(state) >= get_target_count())
                return;
            if (!try_unpark_any()) return;
        }
    }

    /// Unparks the worker that owns `parker`. Does nothing if that worker is not parked.
    void unpark_worker(Parker& parker) noexcept;

    // The pool's life cycle, which its thread provider controls.

    /// Opens a closed pool. Call it before the first worker starts.
    void open_pool() noexcept;

    /// Asks the workers to close the pool when they run out of work.
    void begin_draining() noexcept;

    /// Closes a pool that has no registered worker.
    void close_empty_pool() noexcept { state_.fetch_or(closed_bit); }

    bool is_draining() const noexcept { return is_draining_.load(); }
    bool is_closed() const noexcept { return (state_.load() & closed_bit) != 0; }

    // Snapshots and hints, which any thread may use.

    /// Returns the number of registered workers, idle or not.
    std::uint32_t get_worker_count() const noexcept { return worker_count_.load(); }

    /// Returns the number of workers that are searching or parked.
    std::uint32_t get_idle_count() const noexcept {
        const std::uint64_t state = state_.load();
        return get_searching_count(state) + get_parked_count(state);
    }

    /// Returns the number of workers that are parked, or are between `prepare_park` and `park`.
    std::uint32_t get_parked_count() const noexcept { return get_parked_count(state_.load()); }

    /// Records the mean duration of the tasks that a thief has just run.
    void record_task_duration(std::chrono::nanoseconds duration) noexcept {
        const bool is_long = duration > tuning::min_long_task_duration;
        if (is_long != has_long_tasks()) has_long_tasks_.store(is_long, std::memory_order_relaxed);
    }

    /// Returns true if the last recorded duration exceeded `tuning::min_long_task_duration`, or if
    /// none has been recorded.
    bool has_long_tasks() const noexcept { return has_long_tasks_.load(std::memory_order_relaxed); }

private:
    // `state_` packs the searching count (bits 0-23), the parked count (bits 24-47) and the closed
    // flag, so that a transition between searching and parked is one atomic addition.
    static constexpr std::uint64_t one_searching = 1;
    static constexpr std::uint64_t one_parked = std::uint64_t{1} << 24;
    static constexpr std::uint64_t closed_bit = std::uint64_t{1} << 48;

    static std::uint32_t get_searching_count(std::uint64_t state) noexcept {
        return state % one_parked;
    }
    static std::uint32_t get_parked_count(std::uint64_t state) noexcept {
        return static_cast<std::uint32_t>(state % closed_bit / one_parked);
    }

    /// Unparks a worker if none is searching. Returns false if the pool is closed.
    bool ensure_searcher() noexcept;

    /// Unparks the worker that parked last. Returns false if no worker is parked.
    bool try_unpark_any() noexcept;

    /// Removes the parker that `link` points to from the stack, counts its worker as searching,
    /// releases `lock_` and then wakes the worker's thread.
    void unpark_locked(Parker*& link) noexcept PTL_RELEASE(lock_);

    alignas(cache_line_bytes) Atomic<std::uint64_t> state_{closed_bit};

    alignas(cache_line_bytes) SpinLock lock_;
    /// Last in, first out, so that the worker with the warmest cache is unparked first.
    Parker* parked_stack_ PTL_GUARDED_BY(lock_) = nullptr;
    ParkEpoch park_epoch_ PTL_GUARDED_BY(lock_) = 0;

    alignas(cache_line_bytes) Atomic<bool> is_draining_{false};
    std::atomic<bool> has_long_tasks_{true};  ///< Only a hint, so all accesses are relaxed.
    Atomic<std::uint32_t> worker_count_{0};   ///< Written only under `lock_`.
};

}  // namespace PTL::detail
