#pragma once

#include "PTL/detail/os/Mutex.hh"
#include "PTL/detail/tasks/FutureState.hh"
#include "support/RetryingContainers.hh"

#include <atomic>
#include <cstddef>
#include <cstdint>

namespace PTL::detail {

/// The futures that a group or a `MultiTaskFuture` began to depend on while it ran, because its
/// tasks returned them. A worker that waits for that scope may have to run their tasks.
///
/// Each future gets a sequence number. These start at 1 and only increase, so a waiter can poll for
/// the futures that it has not seen yet. Any thread may call any function. `mutex_` protects the
/// map and the writes of `last_sequence_number_`.
class DynamicDependencies {
public:
    /// Stores a reference to `future`, and returns its sequence number.
    std::uint64_t add_dependency(FutureState& future) {
        const LockGuard lock(mutex_);
        const std::uint64_t sequence_number = last_sequence_number_.load() + 1;
        futures_.emplace_hint(futures_.end(), sequence_number, &future);
        last_sequence_number_.store(sequence_number);
        return sequence_number;
    }

    /// Releases the future that has `sequence_number`.
    void remove_dependency(std::uint64_t sequence_number) noexcept {
        UniqueLock lock(mutex_);
        // Releasing the last reference runs user destructors, so the node outlives the lock.
        const auto node = futures_.extract(sequence_number);
        lock.unlock();
    }

    /// Appends to `dependencies` up to `max_count` futures whose numbers exceed `sequence_number`,
    /// oldest first. Returns the highest number assigned so far, to pass to the next call.
    std::uint64_t list_dependencies_after(std::uint64_t sequence_number,
                                          FutureStateVector& dependencies,
                                          std::size_t max_count = SIZE_MAX) {
        if (last_sequence_number_.load() == sequence_number) return sequence_number;
        const LockGuard lock(mutex_);
        for (auto entry = futures_.upper_bound(sequence_number);
             entry != futures_.end() && max_count != 0; ++entry, --max_count)
            dependencies.push_back(entry->second);
        return last_sequence_number_.load();
    }

private:
    Mutex mutex_;
    RetryingMap<std::uint64_t, FutureStatePtr> futures_ PTL_GUARDED_BY(mutex_);
    std::atomic<std::uint64_t> last_sequence_number_{0};
};

}  // namespace PTL::detail
