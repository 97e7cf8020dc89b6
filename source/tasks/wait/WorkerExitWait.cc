#include "tasks/wait/WorkerExitWait.hh"

#include "PTL/detail/tasks/ValueState.hh"
#include "scheduler/Worker.hh"
#include "tasks/wait/CrossPoolDependencies.hh"
#include "tasks/wait/Wait.hh"

#include <string>

namespace PTL::detail {
namespace {

/// The condition that all workers of a pool from index `remaining_count` on have exited.
class WorkerExitWait final : public WaitCondition {
public:
    /// Every condition needs a scope, but `placeholder_future` never completes. An exiting worker
    /// wakes the waiter through `work_available_key` instead.
    WorkerExitWait(FutureState& placeholder_future, Scheduler& scheduler,
                   std::size_t remaining_count) noexcept
        : WaitCondition(placeholder_future),
          scheduler_(scheduler),
          remaining_count_(remaining_count) {}

    bool is_satisfied() noexcept override {
        return scheduler_.get_idle_workers().get_worker_count() <= remaining_count_;
    }

    bool can_throw() const noexcept override { return false; }

    bool depends_on_worker(const Worker* worker) const noexcept override {
        return worker && &worker->get_scheduler() == &scheduler_ &&
               worker->get_index() >= remaining_count_;
    }

    /// Only a shutdown waits for pending continuations. A resize leaves them to the other workers.
    FutureStateVector get_implicit_dependencies() const noexcept override {
        if (remaining_count_ != 0 || !scheduler_.has_pending_continuations()) return {};
        return list_cross_pool_dependencies(scheduler_);
    }

    std::string format_description() const override {
        return "the exit of the workers of pool " + std::to_string(scheduler_.get_id());
    }

private:
    Scheduler& scheduler_;
    const std::size_t remaining_count_;
};

}  // namespace

void wait_for_worker_exit(Scheduler& scheduler, std::size_t remaining_count) noexcept {
    if (!Worker::get_current() || thread_context.scheduler == &scheduler) return;
    // `CompletionSource::pool` makes `wait_until` select a helping wait.
    const FutureStatePtr placeholder_future =
        retry_on_bad_alloc([] { return make_state<ValueState<void>>(CompletionSource::pool); });
    WorkerExitWait condition(*placeholder_future, scheduler, remaining_count);
    wait_until(condition);
}

}  // namespace PTL::detail
