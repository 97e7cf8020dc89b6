// The entry point of every blocking wait. See "Waiting" in docs/architecture/waiting.md.
#pragma once

#include "PTL/detail/tasks/GroupState.hh"
#include "os/Futex.hh"

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>

namespace PTL::detail {

class Worker;

/// What a thread waits for. Exactly one of `group` and `future` is non-null.
///
/// The object is on the waiting thread's stack. While a `BlockedWait` lists it, other threads may
/// call its const functions and `mark_deadlocked`, under the mutex of the `BlockedWaitRegistry`.
class WaitCondition {
public:
    WaitCondition(const WaitCondition&) = delete;
    WaitCondition& operator=(const WaitCondition&) = delete;

    virtual bool is_satisfied() noexcept = 0;

    /// Prepares the waiting thread to sleep, and returns its threshold for the wait table: the
    /// count with which `get_scope()` is notified when the condition may be satisfied. Any event
    /// that lowers the threshold also notifies that key.
    virtual std::uint64_t prepare_sleep_threshold() noexcept { return 0; }

    /// Returns true if tasks of `group` that are themselves waiting for it count as complete.
    virtual bool excludes_waiting_tasks() const noexcept { return false; }

    /// Returns false if an exception from this wait would terminate the program.
    virtual bool can_throw() const noexcept { return true; }

    /// Returns true if the condition depends on every task that `worker`, which may be null, runs.
    virtual bool depends_on_worker(const Worker* /*worker*/) const noexcept { return false; }

    /// Returns the futures that the condition depends on, other than through `group` or `future`.
    virtual FutureStateVector get_implicit_dependencies() const noexcept { return {}; }

    /// Returns the text that follows "while waiting for" in an error message.
    virtual std::string format_description() const = 0;

    /// Returns the futures that the condition depends on directly. That includes at most
    /// `max_dynamic_count` of those that the tasks of `group` have returned.
    FutureStateVector list_direct_dependencies(std::size_t max_dynamic_count = SIZE_MAX) const;

    /// Returns `group` or `future`, whose address is the condition's key in the wait table.
    const TaskScope& get_scope() const noexcept {
        return group ? static_cast<const TaskScope&>(*group) : *future;
    }

    /// Wakes the waiting thread and makes its wait throw, with `explanation` in the message. The
    /// caller must hold the mutex of the `BlockedWaitRegistry`.
    void mark_deadlocked(std::unique_ptr<const std::string> explanation) noexcept;

    bool is_deadlocked() const noexcept { return is_deadlocked_.load(); }

    /// Throws `std::logic_error` for a condition that is deadlocked and no longer in the registry.
    [[noreturn]] void throw_deadlock_error() const;

    GroupState* const group = nullptr;
    FutureState* const future = nullptr;

protected:
    explicit WaitCondition(GroupState& awaited_group) noexcept : group(&awaited_group) {}
    explicit WaitCondition(FutureState& awaited_future) noexcept : future(&awaited_future) {}
    ~WaitCondition() = default;

private:
    std::atomic<bool> is_deadlocked_{false};
    /// A pointer keeps the object small: nested waits have one on the stack for each level.
    std::unique_ptr<const std::string> deadlock_explanation_;
};

/// Blocks until `condition` is satisfied and returns true, or returns false at `deadline`. A worker
/// runs the tasks that the condition depends on, and any other thread sleeps. Throws
/// `std::logic_error` if deadlock detection selects this wait.
bool wait_until(WaitCondition& condition, os::TimePoint deadline = os::no_deadline);

/// Calls `visitor(const TaskFrame&)` for `frame` and for the running tasks that cannot complete
/// before it: the outer frames on its thread, up to but excluding `stop_frame`, and the tasks whose
/// local groups it descends from. A frame may be visited twice. `frame` may be null.
template <class Visitor>
void for_each_ancestor(const TaskFrame* frame, const TaskFrame* stop_frame, Visitor visitor) {
    for (const TaskFrame* outer = frame; outer != stop_frame; outer = outer->get_outer_frame())
        visitor(*outer);
    while (frame && (frame = frame->get_scope().find_enclosing_frame())) visitor(*frame);
}

}  // namespace PTL::detail
