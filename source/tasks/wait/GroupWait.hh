#pragma once

#include "tasks/wait/Wait.hh"

#include <cstdint>
#include <string>

namespace PTL::detail {

/// The condition that a group has no pending tasks, for one wait of one thread.
///
/// A wait from inside tasks of the group cannot wait for those tasks. It acts as a barrier instead:
/// it adds them to the group's waiting tasks, and is satisfied when all pending tasks are waiting.
/// That ends the *round* for all such waits. `GroupColdState::mutex` protects the round and the
/// set.
class GroupWait final : public WaitCondition {
public:
    explicit GroupWait(GroupState& awaited_group);
    ~GroupWait();

    bool is_satisfied() noexcept override;

    /// Returns the group's completed count at which the wait may be over. If another worker owns
    /// the group, the first call also runs a heavy fence, after which the owner notifies its
    /// waiters.
    std::uint64_t prepare_sleep_threshold() noexcept override;

    bool excludes_waiting_tasks() const noexcept override { return is_inside_group_; }
    bool can_throw() const noexcept override {
        return !group->has_flag(GroupState::destroying_flag);
    }
    std::string format_description() const override;

private:
    /// Returns the number of pending tasks that this wait counts as complete.
    std::uint64_t get_waiting_task_count() const noexcept;

    const TaskFrame* const frame_ = thread_context.frame;
    const GroupWait* const outer_barrier_wait_;
    std::uint64_t wait_round_ = 0;
    bool is_inside_group_;
};

}  // namespace PTL::detail
