#pragma once

#include "PTL/detail/os/Mutex.hh"
#include "PTL/detail/support/SpinLock.hh"
#include "gpu/launch/Submission.hh"
#include "os/Futex.hh"
#include "support/RetryingContainers.hh"

#include <cstddef>

namespace PTL::detail {

/// The submissions that are in flight on one stream: a multi-producer FIFO in the order in which
/// their events were recorded, which is the order in which those events complete.
///
/// Launching threads call `append`. The poller calls `pop_completed`, and a thread that waits for a
/// submission may call `poll_until_complete`.
///
/// - `record_lock_` makes recording an event and appending its entries one step, so that the queue
///   has the order of the stream. Consumers never take it: CUDA blocks a record on a full stream.
/// - `consumer_lock_` admits one consumer at a time, so entries stay valid while it queries them.
/// - `lock_` protects `entries_`. It is acquired last, and is never held during a CUDA call.
class InFlightQueue {
public:
    /// Calls `record_event()`, which must record `event` on the stream, and appends `submissions`,
    /// which all complete with that event. If `record_event` throws, nothing is appended.
    template <class RecordEvent>
    void append(const SubmissionVector& submissions, const CompletionEventPtr& event,
                const RecordEvent& record_event) {
        const LockGuard lock(record_lock_);
        record_event();
        push_entries(submissions, event);
    }

    /// Moves the submissions whose events have completed to the back of `completed`, and returns
    /// their number. If a query fails, the oldest remaining submission is failed with that error
    /// and is moved too. Returns 0 immediately if another consumer is active.
    std::size_t pop_completed(Backend& backend, RetryingDeque<SubmissionPtr>& completed) noexcept;

    /// Spins until the event of `submission` completes, removes `submission` and returns true.
    /// Returns false at `deadline`, or immediately unless `submission` is the only entry and has
    /// one item. Throws if a query fails.
    bool poll_until_complete(Backend& backend, const Submission& submission,
                             os::TimePoint deadline);

    /// Returns a hint that another thread is in `poll_until_complete`. Only the poller calls it.
    bool is_polled_by_waiter() const noexcept { return consumer_lock_.is_locked(); }

    bool is_empty() noexcept;

private:
    struct Entry {
        const CompletionEvent* event;  ///< `submission` keeps it alive.
        SubmissionPtr submission;
    };

    void push_entries(const SubmissionVector& submissions, const CompletionEventPtr& event) noexcept
        PTL_REQUIRES(record_lock_);

    SpinLock record_lock_;
    SpinLock consumer_lock_;
    SpinLock lock_;
    RetryingDeque<Entry> entries_ PTL_GUARDED_BY(lock_);
};

}  // namespace PTL::detail
