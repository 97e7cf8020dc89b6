#include "gpu/launch/InFlightQueue.hh"

#include "PTL/detail/os/Assert.hh"

#include <exception>
#include <mutex>
#include <utility>

namespace PTL::detail {

std::size_t InFlightQueue::pop_completed(Backend& backend,
                                         RetryingDeque<SubmissionPtr>& completed) noexcept {
    UniqueLock consumer_lock(consumer_lock_, std::defer_lock);
    if (!consumer_lock.try_lock()) return 0;

    // Each query slows down the launches of other threads, so this queries the oldest entry and, if
    // that is complete, does a binary search. The entries below `completed_count` are complete, and
    // those from `search_end` on are treated as pending.
    UniqueLock lock(lock_);
    std::size_t completed_count = 0;
    for (std::size_t search_end = entries_.size(); completed_count != search_end;) {
        const std::size_t probe_index =
            completed_count == 0 ? 0 : (completed_count + search_end) / 2;
        // Only a consumer removes entries, so the event stays alive while `lock_` is released.
        const CompletionEvent& event = *entries_[probe_index].event;
        lock.unlock();
        bool is_complete = true;
        try {
            // A written result says nothing about earlier entries, so it counts only if those are
            // already known to be complete.
            is_complete = (probe_index == completed_count && event.is_result_written()) ||
                          backend.query_event(event.handle);
        } catch (...) {
            lock.lock();
            entries_[completed_count++].submission->record_failure(std::current_exception());
            break;
        }
        lock.lock();
        // The submissions of one launch share their event, so one query decides them all.
        if (is_complete) {
            completed_count = probe_index + 1;
            while (completed_count != search_end && entries_[completed_count].event == &event)
                ++completed_count;
        } else {
            search_end = probe_index;
            while (search_end != completed_count && entries_[search_end - 1].event == &event)
                --search_end;
        }
    }
    if (completed_count == 0 && !entries_.empty())
        entries_.front().submission->prefetch_for_completion();
    for (std::size_t i = 0; i < completed_count; ++i) {
        entries_.front().submission->prefetch_for_completion();
        completed.push_back(std::move(entries_.front().submission));
        entries_.pop_front();
    }
    return completed_count;
}

bool InFlightQueue::poll_until_complete(Backend& backend, const Submission& submission,
                                        os::TimePoint deadline) {
    const LockGuard consumer_lock(consumer_lock_);
    UniqueLock lock(lock_);
    if (entries_.size() != 1 || entries_.front().submission.get() != &submission ||
        submission.get_item_count() != 1) {
        return false;
    }
    const CompletionEvent& event = *entries_.front().event;
    lock.unlock();
    // This loop neither pauses nor yields: the query paces it, and the deadline is short.
    while (!event.is_result_written() && !backend.query_event(event.handle)) {
        if (os::Clock::now() > deadline) return false;
    }
    lock.lock();
    entries_.pop_front();
    return true;
}

bool InFlightQueue::is_empty() noexcept {
    const LockGuard lock(lock_);
    return entries_.empty();
}

void InFlightQueue::push_entries(const SubmissionVector& submissions,
                                 const CompletionEventPtr& event) noexcept {
    const LockGuard lock(lock_);
    std::size_t result_offset = 0;
    for (const SubmissionPtr& submission : submissions) {
        result_offset = submission->set_completion_event(event, result_offset);
        entries_.push_back({.event = event.get(), .submission = submission});
    }
    PTL_ASSERT(result_offset <= CompletionEvent::max_launch_result_bytes);
}

}  // namespace PTL::detail
