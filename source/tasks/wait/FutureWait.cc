// Blocking waits for a future.

#include "PTL/detail/tasks/FutureState.hh"
#include "tasks/wait/Wait.hh"

#include <cstdint>
#include <string>

namespace PTL::detail {
namespace {

/// The condition that a future is ready.
class FutureWait final : public WaitCondition {
public:
    enum class OnDeadlock : std::uint8_t { throw_error, prefer_other_wait };

    FutureWait(FutureState& awaited_future, OnDeadlock on_deadlock) noexcept
        : WaitCondition(awaited_future), on_deadlock_(on_deadlock) {}

    bool is_satisfied() noexcept override { return future->is_ready(); }
    bool can_throw() const noexcept override { return on_deadlock_ == OnDeadlock::throw_error; }
    std::string format_description() const override { return "a Future"; }

private:
    const OnDeadlock on_deadlock_;
};

}  // namespace

bool FutureState::wait_slow_path(Deadline deadline) {
    fork_generation_.throw_if_stale("Future");
    if (deadline == Deadline::max()) {
        // Other waiters may be using the caller's reference. An additional one turns off the paths
        // that assume exclusive access.
        const FutureStatePtr extra_reference(this);
        if (try_pop_own_task()) execute_inline();
    }
    if (is_ready()) return true;
    FutureWait condition(*this, FutureWait::OnDeadlock::throw_error);
    return wait_until(condition, deadline);
}

void FutureState::wait_noexcept() noexcept {
    if (is_ready()) return;
    fork_generation_.throw_if_stale("Future");
    FutureWait condition(*this, FutureWait::OnDeadlock::prefer_other_wait);
    wait_until(condition);
}

}  // namespace PTL::detail
