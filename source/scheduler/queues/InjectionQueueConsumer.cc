#include "scheduler/queues/InjectionQueueConsumer.hh"

#include "PTL/detail/os/Assert.hh"
#include "scheduler/Tuning.hh"
#include "support/SpinWait.hh"

#include <algorithm>
#include <utility>

namespace PTL::detail {

using std::chrono::nanoseconds;

bool InjectionQueueConsumer::try_pop_batch(InjectionQueueList& queues, TaskBatch& batch,
                                           std::size_t worker_count,
                                           std::size_t max_count) noexcept {
    // Short tasks are not worth dividing among the workers. If they turn out to be long after all,
    // the other workers can still steal them from this one's deque.
    const std::size_t consumer_count = backoff_ == nanoseconds::zero() ? worker_count : 1;
    return queues.visit_until(cursor_, [&](InjectionQueue& queue) {
        const auto result = queue.try_pop_batch(batch, consumer_count, max_count);
        if (result.has_popped && result.remaining_count < TaskBatch::capacity) {
            drained_queue_ = &queue;
            drained_tail_ = result.observed_tail;
            drain_time_ = os::Clock::now();
            short_batch_deadline_ = drain_time_ + tuning::short_batch_duration +
                                    tuning::short_task_duration * static_cast<long>(batch.size);
        }
        return result.has_popped;
    });
}

bool InjectionQueueConsumer::should_back_off(std::size_t worker_count) noexcept {
    PTL_ASSERT(worker_count != 0);
    const InjectionQueue* const queue = std::exchange(drained_queue_, nullptr);
    if (!queue) return false;
    const bool is_polling_too_often =
        os::Clock::now() < short_batch_deadline_ && queue->get_tail() != drained_tail_;
    const nanoseconds max_backoff =
        tuning::max_injection_backoff_per_worker * static_cast<long>(worker_count);
    backoff_ = is_polling_too_often
                   ? std::clamp(2 * backoff_, tuning::short_batch_duration, max_backoff)
                   : nanoseconds::zero();
    return is_polling_too_often;
}

void InjectionQueueConsumer::back_off() const noexcept {
    SpinWait spin_wait;
    while (os::Clock::now() < drain_time_ + backoff_ && spin_wait.spin_once()) continue;
}

}  // namespace PTL::detail
