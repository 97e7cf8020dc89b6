#pragma once

#include "PTL/detail/os/AllocationRetry.hh"
#include "PTL/detail/os/ThreadSafety.hh"
#include "PTL/detail/scheduler/DequeOwnerEnd.hh"
#include "PTL/detail/support/SpinLock.hh"
#include "os/CpuHints.hh"
#include "os/Futex.hh"
#include "scheduler/IdleWorkers.hh"
#include "scheduler/Tuning.hh"
#include "scheduler/queues/TaskBatch.hh"

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <iterator>
#include <memory>

namespace PTL::detail {

class OverflowQueue;

/// A worker's work-stealing deque, with a split between a public and a private part.
///
///     get_base()     head_            split_            tail_          slots_end_
///         |  unused    |  public tasks  |  private tasks  |  free slots  |
///                      ^ thieves steal the oldest         ^ the owner pushes and pops
///
/// The *owner* is the thread that is attached to the worker. It pushes and pops private tasks with
/// plain loads and stores (see `DequeOwnerEnd`). Any other thread is a *thief*, and can take only
/// public tasks. To *publish* is to move `split_` up to `tail_`, which happens in two ways:
///
/// 1. A thief that finds no public task stores `publish_requested` in `private_boundary_`. The
///    owner's next push or pop fails its boundary check, and the owner publishes.
/// 2. If a long task keeps the owner from handling the request, a thief publishes for it, with
///    `begin_forced_publish`, `os::heavy_fence` and `finish_forced_publish`.
///
/// `lock_` protects the public slots, `head_`, the slot array, and each decrease of `split_`.
/// Invariant: a task is taken either by the owner's `try_pop` or under `lock_`, never by both.
/// See "Stealing" in docs/architecture/scheduler.md.
class SplitDeque : public DequeOwnerEnd {
public:
    /// See `TaskCallbacks::on_batch_steal`.
    using BatchStealCallback = void (*)(TaskScope& group) noexcept;

    /// Creates an empty deque that has a publish request pending, and that notifies `idle_workers`
    /// each time that it publishes. If `has_heavy_fence` is false, a forced publish is impossible,
    /// so every push publishes and every pop takes the lock.
    SplitDeque(IdleWorkers& idle_workers, bool has_heavy_fence, BatchStealCallback on_batch_steal);

    // Only the owner may call the functions in this section.

    /// Pushes `task`. If growing the array throws `std::bad_alloc`, the deque is unchanged.
    void push_task(const TaskEntry& task);

    /// Constructs a task from `scope` and `body` directly in the tail slot, and pushes it. Copying
    /// a just-built entry would stall on store forwarding. Retries if growing the array fails.
    template <class Body>
    PTL_INLINE void push_body(TaskScopePtr scope, const Body& body) {
        if (PTL_UNLIKELY(get_free_slot_count() == 0)) retry_on_bad_alloc([this] { grow_slots(); });
        TaskEntry* const slot = get_tail();
        slot->assign(scope, body);
        if (PTL_UNLIKELY(!push(slot))) publish_tasks();
    }

    /// Pushes all tasks of `batch` except the first, in reverse, so that the owner pops them in the
    /// batch's order. The deque must have enough free slots.
    void push_all_but_first(const TaskBatch& batch) noexcept;

    /// Moves the newest task that satisfies `predicate` to `task`, and returns false if none of the
    /// newest `max_depth` tasks does. Takes no lock if the newest task is private and matches.
    template <class Predicate>
    bool try_pop_if(TaskEntry& task, Predicate predicate,
                    std::ptrdiff_t max_depth = tuning::max_scan_depth) noexcept {
        // An empty deque whose tail is above the base continues, so that it is reset to the base.
        if (get_size_upper_bound() == 0 && get_tail() == get_base()) return false;
        const TaskEntry* newest = try_pop();
        if (newest && predicate(*newest)) {
            task = *newest;
            return true;
        }
        // If `newest` is null, `update_split_and_unlock` handles the publish request instead.
        if (!undo_pop() && newest) publish_tasks();
        if (newest && max_depth == 1) return false;

        lock_.lock();
        TaskEntry* const tail = get_tail();
        const auto scan_end =
            std::make_reverse_iterator(tail - std::min(max_depth, tail - get_head()));
        const auto found = std::find_if(std::make_reverse_iterator(tail), scan_end, predicate);
        if (found != scan_end) {
            task = *found;
            set_tail(std::copy(found.base(), tail, found.base() - 1));  // Closes the gap.
        }
        update_split_and_unlock();
        return found != scan_end;
    }

    /// Removes the newest task, without invoking it, if it satisfies `predicate`.
    /// Returns whether it did.
    template <class Predicate>
    PTL_INLINE bool try_discard_newest(Predicate predicate) noexcept {
        const TaskEntry* const newest = try_pop();
        return PTL_LIKELY(newest && predicate(*newest)) || try_discard_newest_slow_path(predicate);
    }

    /// Makes all tasks public, clears the publish request and notifies the idle workers.
    /// Does nothing if the deque is empty, so that the request stays pending for the next push.
    void publish_tasks() noexcept;

    /// Moves all tasks to `overflow_queue` and notifies the idle workers.
    /// Returns false if it moved tasks and the pool is closed, so that no worker will run them.
    bool spill_all(OverflowQueue& overflow_queue) noexcept;

    /// Shrinks an empty deque to its initial capacity.
    void shrink_if_empty() noexcept;

    /// Returns how many tasks can be pushed before the array must grow.
    std::size_t get_free_slot_count() const noexcept {
        return static_cast<std::size_t>(slots_end_ - get_tail());
    }

    /// Returns true if the deque may hold tasks that are too deep for `try_pop_if` to find.
    bool exceeds_scan_depth() const noexcept {
        return get_size_upper_bound() > tuning::max_scan_depth;
    }

    /// Returns true if the owner must publish before it starts another task.
    bool is_publish_requested() const noexcept {
        return private_boundary_.load() >= publish_on_pop;
    }

    // Any thread may call the functions in this section.

    /// Steals the oldest public task that satisfies `predicate`, among the `tuning::max_scan_depth`
    /// oldest. If that task starts a long sequence of tasks of one group, steals half of the
    /// sequence, up to `max_count` tasks. `predicate` runs under the lock.
    ///
    /// Returns false if it stole nothing. If no task is public, it also requests a publish.
    template <class Predicate>
    bool try_steal(TaskBatch& batch, Predicate predicate, std::size_t max_count) noexcept {
        if (get_head() == get_split()) {
            request_publish_unless_throttled();
            return false;
        }
        // Take the cache miss before the lock, which other thieves are waiting for.
        os::prefetch(get_head());
        if (!try_lock_while_public()) return false;
        TaskEntry* const scan_end =
            get_head() + std::min(tuning::max_scan_depth, get_split() - get_head());
        TaskEntry* const found = std::find_if(get_head(), scan_end, predicate);
        if (found != scan_end) steal_batch(found, max_count, batch);
        lock_.unlock();
        return found != scan_end;
    }

    /// Makes the owner's next push or pop publish its tasks and notify the idle workers.
    void request_publish() noexcept {
        std::uintptr_t boundary = private_boundary_.load();
        while (boundary < publish_requested &&
               !private_boundary_.compare_exchange_weak(boundary, publish_requested))
            continue;
    }

    /// Stops thieves from requesting a publish until `tuning::steal_backoff` after `now`. Call it
    /// when this deque's tasks proved too short to be worth stealing. Public tasks can still be
    /// stolen, and `request_publish` is not affected.
    void throttle_steal_requests(os::TimePoint now) noexcept;

    /// Returns true if the deque has a public or private task. The result is exact if a publish
    /// request has been pending since before the caller's last `os::heavy_fence`.
    bool has_tasks() noexcept;

    /// If the deque has private tasks and a pending publish request, locks it and returns true.
    /// The caller must then call `os::heavy_fence` and `finish_forced_publish`. A caller that locks
    /// several deques must do so in the order of their worker indices.
    bool begin_forced_publish() noexcept PTL_TRY_ACQUIRE(true, lock_);

    /// Makes all tasks public and unlocks the deque. The publish request stays pending.
    void finish_forced_publish() noexcept PTL_RELEASE(lock_);

    /// Moves the public tasks to `overflow_queue`, and returns false if there were none.
    /// Otherwise the caller must notify the idle workers.
    bool spill_public(OverflowQueue& overflow_queue) noexcept;

private:
    // Two more values of `private_boundary_`. Both are greater than the address of any slot.

    /// A publish request that the owner must not clear, because a thief is between
    /// `begin_forced_publish` and `finish_forced_publish` and relies on all pops failing.
    static constexpr std::uintptr_t forced_publish_active = publish_requested + 1;
    /// Makes pops fail and lets pushes succeed. The owner thus publishes everything that it has
    /// pushed once, just before it starts its next task.
    static constexpr std::uintptr_t publish_on_pop = publish_requested - 1;

    struct SlotArrayDeleter {
        void operator()(TaskEntry* slots) const noexcept;
    };

    template <class Predicate>
    PTL_NOINLINE bool try_discard_newest_slow_path(Predicate predicate) noexcept {
        if (!undo_pop()) publish_tasks();
        TaskEntry discarded;
        return try_pop_if(discarded, predicate, 1);
    }

    /// Returns the first usable slot. One padding slot precedes it, so that `try_pop` on an empty
    /// deque still computes a pointer into the array.
    TaskEntry* get_base() const noexcept { return slots_.get() + 1; }

    void grow_slots();

    /// Moves the tasks to the start of a new array of `capacity` slots.
    void reallocate_slots(std::size_t capacity);

    /// Locks the deque and returns true. Returns false without the lock if the public tasks run out
    /// during the wait, so that a queue of thieves does not delay the owner.
    bool try_lock_while_public() noexcept PTL_TRY_ACQUIRE(true, lock_);

    std::uintptr_t compute_boundary_after_publish() const noexcept;
    void request_publish_unless_throttled() noexcept;

    /// Acquire pairs with the stores to `split_`, and makes the published slots visible.
    TaskEntry* get_split() const noexcept { return split_.load(std::memory_order_acquire); }

    /// Relaxed: `head_` is written under the lock, and is only a hint outside it.
    TaskEntry* get_head() const noexcept { return head_.load(std::memory_order_relaxed); }

    /// Returns the task count, or a larger value if a thief has just advanced `head_`. Only the
    /// owner may call this.
    std::ptrdiff_t get_size_upper_bound() const noexcept { return get_tail() - get_head(); }

    void set_head(TaskEntry* head) noexcept PTL_REQUIRES(lock_) {
        head_.store(head, std::memory_order_relaxed);
    }

    /// Release pairs with the load in `finish_forced_publish`, as in `DequeOwnerEnd::push`.
    void set_tail(TaskEntry* tail) noexcept PTL_REQUIRES(lock_) {
        tail_.store(tail, std::memory_order_release);
    }

    void set_public_range(TaskEntry* head, TaskEntry* split) noexcept PTL_REQUIRES(lock_);

    /// Moves the public task `first` to `batch`, with up to `max_count - 1` of those after it.
    void steal_batch(TaskEntry* first, std::size_t max_count, TaskBatch& batch) noexcept
        PTL_REQUIRES(lock_);

    /// Completes each locked operation of the owner: repositions `split_` and `private_boundary_`,
    /// unlocks, and handles a pending publish request.
    void update_split_and_unlock() noexcept PTL_RELEASE(lock_);

    // These fields share the cache line of `private_boundary_`, so a steal reads one line of state.
    SpinLock lock_;
    const bool is_always_public_;
    Atomic<TaskEntry*> split_{nullptr};
    Atomic<TaskEntry*> head_{nullptr};
    /// The time until which thieves throttle their publish requests. The deadline is only a hint,
    /// so all accesses are relaxed.
    std::atomic<os::TimePoint> steal_backoff_deadline_{os::TimePoint::min()};
    std::unique_ptr<TaskEntry, SlotArrayDeleter> slots_;
    IdleWorkers& idle_workers_;
    const BatchStealCallback on_batch_steal_;
};

}  // namespace PTL::detail
