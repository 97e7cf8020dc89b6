#include "tasks/wait/Wait.hh"

#include "PTL/detail/tasks/ContinuationScopes.hh"
#include "PTL/detail/tasks/ExternalCompletion.hh"
#include "profile/Profile.hh"
#include "scheduler/Worker.hh"
#include "support/WaitTable.hh"
#include "tasks/WorkerLoop.hh"
#include "tasks/wait/HelpingWait.hh"
#include "tasks/wait/PassiveWait.hh"

#include <optional>
#include <stdexcept>
#include <string_view>

namespace PTL::detail {
namespace {

/// If the calling thread is one that a pool borrows (a oneTBB thread), makes it a temporary worker
/// of that pool for the wait, because the pool might otherwise have no thread left. Returns false,
/// without waiting, for any other thread.
PTL_NOINLINE bool wait_as_temporary_worker(WaitCondition& condition,
                                           os::TimePoint deadline) noexcept {
    const std::shared_ptr<Scheduler> scheduler =
        condition.group ? condition.group->find_scheduler() : condition.future->find_scheduler();
    std::shared_ptr<TemporaryWorkerProvider> provider =
        scheduler ? scheduler->find_temporary_worker_provider() : nullptr;
    if (provider && scheduler.get() == thread_context.scheduler) return false;
    // The condition can depend on a pool with borrowed threads without belonging to that pool.
    if (!provider && !thread_context.scheduler)
        provider = Scheduler::find_any_temporary_worker_provider();
    return provider && provider->run_as_temporary_worker([&] {
        HelpingWait(*Worker::get_current(), condition, deadline).run_until_satisfied();
    });
}

/// Waits with the strategy that suits the calling thread. Returns whether `condition` is satisfied.
PTL_INLINE bool dispatch_wait(WaitCondition& condition, os::TimePoint deadline) noexcept {
    const FlushContinuationsScope flush_scope;
    Worker* const worker = Worker::get_current();
    if (condition.group || condition.future->depends_on_pool_task()) {
        if (PTL_UNLIKELY(Scheduler::may_have_temporary_worker_providers()) &&
            wait_as_temporary_worker(condition, deadline))
            return condition.is_satisfied();
        if (worker) return HelpingWait(*worker, condition, deadline).run_until_satisfied();
    } else if (worker) {
        // This worker will run no task, so other threads must see its counts and its deque.
        flush_completion_count(*worker);
        worker->publish_tasks();
    }
    return wait_without_helping(condition, deadline);
}

std::string_view get_profile_label(const WaitCondition& condition) noexcept {
    if (condition.group) {
        const std::string_view name = condition.group->get_name();
        return name.empty() ? "tasks" : name;
    }
    const ExternalCompletion* const external = condition.future->get_external_completion();
    return external ? external->get_profile_label() : "a future";
}

PTL_NOINLINE void start_profile_range(const WaitCondition& condition,
                                      std::optional<ProfileRange>& range) noexcept {
    range.emplace(retry_on_bad_alloc(
        [&] { return "wait for " + std::string(get_profile_label(condition)); }));
}

}  // namespace

FutureStateVector WaitCondition::list_direct_dependencies(std::size_t max_dynamic_count) const {
    FutureStateVector dependencies = get_implicit_dependencies();
    if (future) dependencies.emplace_back(future);
    if (group) group->list_dynamic_dependencies(0, dependencies, max_dynamic_count);
    return dependencies;
}

void WaitCondition::mark_deadlocked(std::unique_ptr<const std::string> explanation) noexcept {
    deadlock_explanation_ = std::move(explanation);
    is_deadlocked_.store(true);
    notify_waiters(&get_scope());
}

PTL_NOINLINE void WaitCondition::throw_deadlock_error() const {
    PTL_ASSERT(deadlock_explanation_);
    throw std::logic_error("PTL: deadlock while waiting for " + format_description() + ": " +
                           *deadlock_explanation_);
}

bool wait_until(WaitCondition& condition, os::TimePoint deadline) {
    std::optional<ProfileRange> range;
    if (PTL_UNLIKELY(is_profiling_enabled())) start_profile_range(condition, range);
    const bool is_satisfied = dispatch_wait(condition, deadline);
    if (PTL_UNLIKELY(condition.is_deadlocked())) condition.throw_deadlock_error();
    return is_satisfied;
}

}  // namespace PTL::detail
