#include "scheduler/queues/InjectionQueue.hh"

#include "PTL/detail/os/Assert.hh"
#include "PTL/detail/support/Math.hh"
#include "os/CpuHints.hh"
#include "scheduler/Tuning.hh"

#include <algorithm>
#include <atomic>

namespace PTL::detail {

InjectionQueue::InjectionQueue(bool has_heavy_fence)
    : tail_segment_(new Segment), has_heavy_fence_(has_heavy_fence), head_segment_(tail_segment_) {}

InjectionQueue::~InjectionQueue() {
    delete tail_segment_;
    delete spare_segment_.load();
}

bool InjectionQueue::push(const TaskEntry& task) {
    Segment* const segment = tail_segment_;
    const std::uint64_t slot_index = producer_tail_ % positions_per_segment;
    PTL_ASSERT(slot_index < slots_per_segment);
    if (slot_index == slots_per_segment - 1) {
        tail_segment_ = segment->next = allocate_segment();
        ++producer_tail_;  // Skips the segment's extra position.
    }
    // A recycled segment is in a consumer's cache, and a store that misses stalls all later stores.
    if (slot_index + tuning::injection_prefetch_distance < slots_per_segment)
        os::prefetch_for_write(&segment->tasks[slot_index + tuning::injection_prefetch_distance]);
    segment->tasks[slot_index] = task;
    // Release pairs with the load of `tail_` in `try_pop_batch`.
    tail_.store(++producer_tail_, std::memory_order_release);

    // The light side of an asymmetric fence, paired with `os::heavy_fence`: either the thread that
    // requested a notification sees this task, or the relaxed load below sees its request. Without
    // the heavy fence, the exchanges on both sides give the same guarantee.
    std::atomic_signal_fence(std::memory_order_seq_cst);
    if (has_heavy_fence_ && !is_notification_requested_.load(std::memory_order_relaxed))
        return true;
    return !is_notification_requested_.exchange(false);
}

InjectionQueue::PopResult InjectionQueue::try_pop_batch(TaskBatch& batch,
                                                        std::size_t consumer_count,
                                                        std::size_t max_count) noexcept {
    PTL_ASSERT(consumer_count != 0 && max_count != 0 && max_count <= TaskBatch::capacity);
    std::uint64_t head = head_.load();
    std::uint64_t tail = 0;
    std::uint64_t slot_index = 0;
    std::uint64_t count = 0;
    Segment* segment = nullptr;
    do {
        if (head >= tail) tail = tail_.load();
        slot_index = head % positions_per_segment;
        if (head >= tail || slot_index == slots_per_segment) return {};
        count = std::min<std::uint64_t>(
            {ceil_div(tail - head, consumer_count), slots_per_segment - slot_index, max_count});
        // If the exchange succeeds, `head_` has not moved, so this is the segment of `head`.
        segment = head_segment_.load();
    } while (!head_.compare_exchange_weak(head, head + count));

    if (slot_index + count == slots_per_segment) {
        // `head_` is at the extra position, which excludes the other consumers until it moves on.
        head_segment_.store(segment->next);
        head_.store(head + count + 1);
    }
    std::copy_n(&segment->tasks[slot_index], count, batch.tasks.begin());
    batch.size = count;
    if (segment->copied_count.fetch_add(count) + count == slots_per_segment)
        recycle_segment(segment);
    return {.has_popped = true, .observed_tail = tail, .remaining_count = tail - head - count};
}

InjectionQueue::Segment* InjectionQueue::allocate_segment() {
    Segment* const spare = spare_segment_.exchange(nullptr);
    return spare ? spare : new Segment;
}

void InjectionQueue::recycle_segment(Segment* segment) noexcept {
    segment->copied_count.store(0);
    delete spare_segment_.exchange(segment);
}

}  // namespace PTL::detail
