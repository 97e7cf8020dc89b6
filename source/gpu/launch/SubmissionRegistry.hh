#pragma once

#include "PTL/detail/os/Mutex.hh"
#include "PTL/detail/support/SpinLock.hh"
#include "PTL/detail/tasks/FutureState.hh"
#include "gpu/memory/DeferredReclaimer.hh"
#include "support/ThreadSharded.hh"

#include <atomic>
#include <memory>

namespace PTL::detail {

class Submission;

/// The pending submissions of all devices, with their submit times. The oldest of these times tells
/// the `DeferredReclaimer` which memory is unused. An allocation that is out of memory, and process
/// exit, wait for the submissions themselves.
///
/// The registry is sharded by submitting thread, and each shard is an intrusive doubly linked list.
/// Any thread may call any function. A shard's lock protects its list and the links of its entries.
class SubmissionRegistry {
    using Clock = DeferredReclaimer::Clock;
    struct Shard;

public:
    /// The list node that each `Submission` contains.
    struct Entry {
        Submission* submission;
        Shard* shard = nullptr;  ///< Null until the entry is registered.
        Clock::time_point submit_time = Clock::time_point::min();
        Entry* older = nullptr;
        Entry* newer = nullptr;
    };

    struct PendingSubmission {
        std::shared_ptr<Submission> submission;
        FutureStatePtr first_item;
        Clock::time_point submit_time;
    };

    explicit SubmissionRegistry(DeferredReclaimer& reclaimer) noexcept : reclaimer_(reclaimer) {}

    /// Stamps `entry` with the current time, and appends it to the calling thread's shard.
    void register_submission(Entry& entry) noexcept;

    /// Removes `entry` from its shard. Does nothing if it was never registered.
    static void unregister_submission(Entry& entry) noexcept;

    /// Returns the pending submissions that were registered before this call, oldest first.
    RetryingVector<PendingSubmission> list_pending_submissions();

    /// Releases the retired allocations that no pending submission can use. Returns whether any
    /// retired allocation remains.
    bool reclaim_allocations() noexcept;

private:
    struct Shard {
        SpinLock lock;
        Entry* oldest PTL_GUARDED_BY(lock) = nullptr;
        Entry* newest PTL_GUARDED_BY(lock) = nullptr;
        /// The submit time of `oldest`, for readers that do not take `lock`.
        std::atomic<Clock::time_point> oldest_submit_time{Clock::time_point::max()};
    };

    DeferredReclaimer& reclaimer_;
    ThreadSharded<Shard> shards_;
};

}  // namespace PTL::detail
