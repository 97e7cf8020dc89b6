#pragma once

#include "PTL/detail/os/Assert.hh"
#include "PTL/detail/scheduler/TaskScope.hh"

#include <atomic>
#include <cstdint>

namespace PTL::detail {

/// Counts the tasks of one group that a worker has completed but not yet reported to that group.
///
/// While a worker runs consecutive tasks of one group, the group cannot complete anyway. Batching
/// the updates replaces one contended atomic addition for each task with one for each sequence.
///
/// Only the worker writes the buffer. Other threads read it only through `get_count_for`, whose
/// result is an estimate, so all accesses are relaxed.
class CompletionBuffer {
public:
    /// Returns the group whose completions are buffered, or null if there is none.
    TaskScope* find_group() const noexcept { return group_.load(relaxed); }

    /// Buffers one completion of `group`. The buffer must not hold those of another group.
    void add_completion(TaskScope& group) noexcept {
        PTL_ASSERT(!find_group() || find_group() == &group);
        group_.store(&group, relaxed);
        count_.store(count_.load(relaxed) + 1, relaxed);
    }

    /// Empties the buffer, and returns the count that the caller must report to its group.
    std::uint64_t take_count() noexcept {
        const std::uint64_t count = count_.load(relaxed);
        group_.store(nullptr, relaxed);
        count_.store(0, relaxed);
        return count;
    }

    /// Cancels one buffered completion of `group` against a new task, so that the group needs to
    /// count neither. Returns false if there is no such completion.
    bool try_offset_completion(const TaskScope& group) noexcept {
        const std::uint64_t count = get_count_for(group);
        if (count != 0) count_.store(count - 1, relaxed);
        return count != 0;
    }

    /// Returns the number of buffered completions of `group`. Any thread may call it.
    std::uint64_t get_count_for(const TaskScope& group) const noexcept {
        return find_group() == &group ? count_.load(relaxed) : 0;
    }

private:
    static constexpr auto relaxed = std::memory_order_relaxed;

    std::atomic<TaskScope*> group_{nullptr};
    std::atomic<std::uint64_t> count_{0};
};

}  // namespace PTL::detail
