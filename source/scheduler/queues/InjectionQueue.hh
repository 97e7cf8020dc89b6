#pragma once

#include "PTL/detail/os/Atomic.hh"
#include "scheduler/queues/TaskBatch.hh"

#include <array>
#include <cstddef>
#include <cstdint>

namespace PTL::detail {

/// The queue from one external thread to the workers of a pool: an unbounded single-producer,
/// multi-consumer FIFO in a linked list of fixed-size segments. It has no lock.
///
/// `head_` and `tail_` are *positions*, which only grow, so there is no ABA problem. A consumer
/// owns the positions that its compare-and-swap moves `head_` past. Each segment has one position
/// more than it has slots. `head_` stays at that extra position, and pops fail, while the consumer
/// of the segment's last task advances `head_segment_`.
///
/// One thread at a time may call `push`. Any thread may call the other functions.
class InjectionQueue {
public:
    /// The number of tasks in one segment.
    static constexpr std::uint64_t slots_per_segment = 255;

    struct PopResult {
        bool has_popped = false;
        std::uint64_t observed_tail = 0;    ///< The tail position that the pop read.
        std::uint64_t remaining_count = 0;  ///< The positions between the batch and that tail.
    };

    /// If `has_heavy_fence` is false, each push performs an atomic exchange instead of relying on
    /// `os::heavy_fence`. A new queue has a notification request pending.
    explicit InjectionQueue(bool has_heavy_fence);

    /// Frees only the last segment. No earlier one remains once the pool has drained.
    ~InjectionQueue();

    InjectionQueue(const InjectionQueue&) = delete;
    InjectionQueue& operator=(const InjectionQueue&) = delete;

    /// Appends `task`. Returns false if this consumed a notification request: the caller must then
    /// call `IdleWorkers::notify_work_available`. If it throws, the queue is unchanged.
    [[nodiscard]] bool push(const TaskEntry& task);

    /// Moves the oldest tasks to `batch`: the queue's length divided by `consumer_count` and
    /// rounded up, but at most `max_count`, and none beyond the end of a segment.
    /// Fails spuriously while another consumer advances to the next segment.
    PopResult try_pop_batch(TaskBatch& batch, std::size_t consumer_count,
                            std::size_t max_count = TaskBatch::capacity) noexcept;

    /// Makes the next `push` return false. After a following `os::heavy_fence`, each concurrent
    /// push either is visible to `has_tasks` or consumes the request.
    void request_push_notification() noexcept { is_notification_requested_.exchange(true); }

    bool has_tasks() const noexcept { return get_head() < get_tail(); }
    std::uint64_t get_head() const noexcept { return head_.load(); }
    std::uint64_t get_tail() const noexcept { return tail_.load(); }

private:
    static constexpr std::uint64_t positions_per_segment = slots_per_segment + 1;

    struct alignas(cache_line_bytes) Segment {
        std::array<TaskEntry, slots_per_segment> tasks;
        Segment* next = nullptr;  ///< Set before the last task of this segment is published.
        /// How many tasks consumers have copied out. The one that completes the count recycles the
        /// segment.
        Atomic<std::uint64_t> copied_count{0};
    };

    Segment* allocate_segment();
    void recycle_segment(Segment* segment) noexcept;

    // The producer's cache line. It keeps its own copy of the tail, because consumers poll `tail_`
    // and reading that would miss the cache.
    Segment* tail_segment_;
    std::uint64_t producer_tail_ = 0;
    const bool has_heavy_fence_;
    Atomic<bool> is_notification_requested_{true};

    alignas(cache_line_bytes) Atomic<std::uint64_t> tail_{0};

    alignas(cache_line_bytes) Atomic<std::uint64_t> head_{0};
    Atomic<Segment*> head_segment_;

    /// One consumed segment, cached for the producer's next allocation.
    alignas(cache_line_bytes) Atomic<Segment*> spare_segment_{nullptr};
};

}  // namespace PTL::detail
