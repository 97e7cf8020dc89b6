#include "scheduler/queues/SplitDeque.hh"

#include "PTL/detail/os/Assert.hh"
#include "PTL/detail/os/Mutex.hh"
#include "scheduler/queues/OverflowQueue.hh"

#include <new>
#include <utility>

namespace PTL::detail {
namespace {

/// Allocates `capacity` uninitialized slots and the padding slot that precedes them.
TaskEntry* allocate_slots(std::size_t capacity) {
    return static_cast<TaskEntry*>(
        ::operator new((capacity + 1) * sizeof(TaskEntry), std::align_val_t{cache_line_bytes}));
}

/// Returns the end of the sequence of tasks in [`first`, `last`) that may be stolen together with
/// `*first`: the tasks of its group or, if it has none, the tasks that have no group either.
TaskEntry* find_sequence_end(TaskEntry* first, TaskEntry* last) noexcept {
    const TaskScopePtr scope = first->scope;
    if (scope.is_group())
        return std::find_if(first, last,
                            [=](const TaskEntry& task) { return task.scope != scope; });
    return std::find_if(first, last, [](const TaskEntry& task) { return task.scope.is_group(); });
}

}  // namespace

void SplitDeque::SlotArrayDeleter::operator()(TaskEntry* slots) const noexcept {
    ::operator delete(slots, std::align_val_t{cache_line_bytes});
}

SplitDeque::SplitDeque(IdleWorkers& idle_workers, bool has_heavy_fence,
                       BatchStealCallback on_batch_steal)
    : is_always_public_(!has_heavy_fence),
      idle_workers_(idle_workers),
      on_batch_steal_(on_batch_steal) {
    reallocate_slots(tuning::initial_deque_capacity);
}

void SplitDeque::push_task(const TaskEntry& task) {
    if (get_free_slot_count() == 0) grow_slots();
    TaskEntry* const slot = get_tail();
    *slot = task;
    if (!push(slot)) publish_tasks();
}

void SplitDeque::push_all_but_first(const TaskBatch& batch) noexcept {
    if (batch.size < 2) return;
    PTL_ASSERT(batch.size - 1 <= get_free_slot_count());
    const TaskEntry* const tasks = batch.tasks.data();
    TaskEntry* const new_tail = std::reverse_copy(tasks + 1, tasks + batch.size, get_tail());
    if (!push(new_tail - 1)) publish_tasks();
}

void SplitDeque::publish_tasks() noexcept {
    if (get_size_upper_bound() == 0) return;
    split_.store(get_tail());
    // The exchange is needed even if the value does not change. It synchronizes with the last
    // thread that requested a publish, so the notification below sees that this thread has parked.
    const std::uintptr_t new_boundary = compute_boundary_after_publish();
    std::uintptr_t boundary = private_boundary_.load();
    while (boundary != forced_publish_active &&
           !private_boundary_.compare_exchange_weak(boundary, new_boundary))
        continue;
    idle_workers_.notify_work_available();
}

std::uintptr_t SplitDeque::compute_boundary_after_publish() const noexcept {
    if (is_always_public_) return publish_requested;
    // If some idle workers will get no task, they must not wait through a long one for those that
    // the owner pushes next.
    const bool should_publish_on_pop =
        idle_workers_.has_long_tasks() && get_size_upper_bound() < idle_workers_.get_idle_count();
    return should_publish_on_pop ? publish_on_pop : get_address(get_tail());
}

void SplitDeque::throttle_steal_requests(os::TimePoint now) noexcept {
    // Thieves poll this cache line, so skip the store while over half of the backoff remains.
    if (steal_backoff_deadline_.load(std::memory_order_relaxed) > now + (tuning::steal_backoff / 2))
        return;
    steal_backoff_deadline_.store(now + tuning::steal_backoff, std::memory_order_relaxed);
}

bool SplitDeque::try_lock_while_public() noexcept {
    for (int spin_count = 0; spin_count < tuning::max_steal_lock_spin_count; ++spin_count) {
        if (!lock_.is_locked() && lock_.try_lock()) return true;
        os::relax_cpu();
        if (get_head() == get_split()) return false;
    }
    lock_.lock();  // This yields the CPU, which the holder of the lock may need.
    return true;
}

void SplitDeque::request_publish_unless_throttled() noexcept {
    if (private_boundary_.load() >= publish_requested) return;
    if (os::Clock::now() >= steal_backoff_deadline_.load(std::memory_order_relaxed))
        request_publish();
}

void SplitDeque::shrink_if_empty() noexcept {
    const auto capacity = static_cast<std::size_t>(slots_end_ - get_base());
    if (capacity == tuning::initial_deque_capacity || get_size_upper_bound() != 0) return;
    try {
        reallocate_slots(tuning::initial_deque_capacity);
    } catch (const std::bad_alloc&) {
        return;  // The old array is still valid.
    }
}

bool SplitDeque::spill_all(OverflowQueue& overflow_queue) noexcept {
    publish_tasks();
    return !spill_public(overflow_queue) || idle_workers_.notify_work_available();
}

bool SplitDeque::has_tasks() noexcept {
    const LockGuard lock(lock_);
    return tail_.load() > get_head();
}

bool SplitDeque::begin_forced_publish() noexcept {
    if (is_always_public_ || private_boundary_.load() < publish_requested ||
        tail_.load() <= get_split())
        return false;
    lock_.lock();
    std::uintptr_t expected = publish_requested;
    if (tail_.load() > get_split() &&
        private_boundary_.compare_exchange_strong(expected, forced_publish_active))
        return true;
    lock_.unlock();
    return false;
}

void SplitDeque::finish_forced_publish() noexcept {
    PTL_ASSERT(private_boundary_.load() == forced_publish_active);
    // After the heavy fence, each pop has either lowered the tail that is read here, or will see
    // the request and fail. A failed pop that is not yet undone can leave the tail one below the
    // split, and the owner may be publishing concurrently, so only ever raise the split.
    TaskEntry* const tail = tail_.load();
    TaskEntry* split = get_split();
    while (split < tail && !split_.compare_exchange_weak(split, tail)) continue;
    private_boundary_.store(publish_requested);
    lock_.unlock();
}

bool SplitDeque::spill_public(OverflowQueue& overflow_queue) noexcept {
    const LockGuard lock(lock_);
    TaskEntry* const split = get_split();
    if (get_head() == split) return false;
    overflow_queue.push_tasks({get_head(), split});
    set_head(split);
    return true;
}

void SplitDeque::set_public_range(TaskEntry* head, TaskEntry* split) noexcept {
    PTL_ASSERT(get_base() <= head && head <= split && split <= get_tail());
    set_head(head);
    split_.store(split, std::memory_order_release);  // Pairs with `get_split`.
}

void SplitDeque::steal_batch(TaskEntry* first, std::size_t max_count, TaskBatch& batch) noexcept {
    PTL_ASSERT(get_head() <= first && first < get_split());
    PTL_ASSERT(max_count != 0 && max_count <= TaskBatch::capacity);
    std::ptrdiff_t count = 1;
    if (get_split() - first >= tuning::min_batch_length) {
        TaskEntry* const scan_end =
            first + std::min<std::ptrdiff_t>(get_split() - first, 2 * TaskBatch::capacity);
        const std::ptrdiff_t sequence_length = find_sequence_end(first, scan_end) - first;
        if (sequence_length >= tuning::min_batch_length)
            count = std::min(sequence_length / 2, static_cast<std::ptrdiff_t>(max_count));
    }
    // This must precede the move of `head_`. A group's owner that finds the tasks gone from its
    // deque then also sees that they may be queued in another.
    if (count > 1 && first->scope.is_group()) on_batch_steal_(first->scope.get_group());
    std::copy_n(first, count, batch.tasks.begin());
    batch.size = static_cast<std::size_t>(count);
    // Shift the older tasks that the predicate rejected up, to close the gap.
    set_head(std::copy_backward(get_head(), first, first + count));
    // The owner handles a request only at a push or pop, so request a publish now, before the next
    // thief finds no public task.
    if (get_head() == get_split()) request_publish_unless_throttled();
}

void SplitDeque::grow_slots() {
    // Twice the current size makes the amortized cost of copying constant for each push. If thieves
    // have emptied the start of the array, this compacts it rather than growing it.
    const auto size = static_cast<std::size_t>(get_size_upper_bound());
    reallocate_slots(std::max(2 * size, tuning::initial_deque_capacity));
}

void SplitDeque::reallocate_slots(std::size_t capacity) {
    // Holds the new array, and after the swap the old one, which is freed outside the lock.
    std::unique_ptr<TaskEntry, SlotArrayDeleter> other_slots(allocate_slots(capacity));
    lock_.lock();
    PTL_ASSERT(std::cmp_less_equal(get_size_upper_bound(), capacity));
    slots_.swap(other_slots);
    set_tail(std::copy(get_head(), get_tail(), get_base()));
    set_public_range(get_base(), get_base() + (get_split() - get_head()));
    slots_end_ = get_base() + capacity;
    update_split_and_unlock();
}

void SplitDeque::update_split_and_unlock() noexcept {
    if (get_tail() == get_head()) {
        set_tail(get_base());
        set_public_range(get_base(), get_base());
    }

    std::uintptr_t boundary = private_boundary_.load();
    if (boundary < publish_on_pop) {
        // No request is pending. If no task is private, make the newer half private again, so that
        // the next pops need no lock. The exchange fails if a request has arrived in the meantime.
        if (get_split() >= get_tail())
            set_public_range(get_head(), get_head() + ((get_tail() - get_head()) / 2));
        if (private_boundary_.compare_exchange_strong(boundary, get_address(get_split()))) {
            lock_.unlock();
            return;
        }
    }

    // Set the split before unlocking, because removing a public task has left it above the tail.
    set_public_range(get_head(), get_tail());
    lock_.unlock();
    publish_tasks();
}

}  // namespace PTL::detail
