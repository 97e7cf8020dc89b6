#pragma once

#include "os/Futex.hh"
#include "scheduler/queues/InjectionQueueList.hh"

#include <chrono>
#include <cstddef>
#include <cstdint>

namespace PTL::detail {

/// Pops batches from a pool's injection queues for one worker, with adaptive exponential backoff.
///
/// Each poll of a queue costs its producer a cache miss. If tasks are so short that the workers
/// keep the queue empty, the producer has one miss for each task and becomes the bottleneck. So a
/// worker that completes its batch quickly, and finds the queue still growing, waits for a larger
/// batch to accumulate. Only that worker's thread may use an instance.
class InjectionQueueConsumer {
public:
    /// Moves up to `max_count` tasks to `batch` from the next queue that has any, round-robin.
    /// Takes one `worker_count`th of that queue, or all of it while the consumer is backing off.
    bool try_pop_batch(InjectionQueueList& queues, TaskBatch& batch, std::size_t worker_count,
                       std::size_t max_count) noexcept;

    /// Call when the tasks of the last batch are complete. Returns true, and doubles the backoff,
    /// if the worker should call `back_off` before the next `try_pop_batch`.
    bool should_back_off(std::size_t worker_count) noexcept;

    /// Spins until the backoff has passed since the last batch was popped.
    void back_off() const noexcept;

private:
    InjectionQueueList::Node* cursor_ = nullptr;

    // These four fields describe the last pop that left less than a full batch in its queue.
    InjectionQueue* drained_queue_ = nullptr;  ///< Cleared by `should_back_off`.
    std::uint64_t drained_tail_ = 0;
    os::TimePoint drain_time_;
    os::TimePoint short_batch_deadline_;  ///< The batch was short if it completes before this time.

    std::chrono::nanoseconds backoff_{0};
};

}  // namespace PTL::detail
