#include "tasks/WorkerLoop.hh"

#include "PTL/detail/os/Assert.hh"
#include "PTL/detail/tasks/FutureState.hh"
#include "PTL/detail/tasks/GroupState.hh"
#include "scheduler/Tuning.hh"

#include <chrono>
#include <cstdint>

namespace PTL::detail {
namespace {

void run_on_caller(const TaskEntry& task) noexcept {
    if (!task.scope.is_group()) return task.invoke(task, false);
    GroupState& group = GroupState::from_scope(task.scope);
    group.execute_task(task);
    group.complete_tasks(1);
}

void mark_group_has_remote_tasks(TaskScope& group) noexcept {
    static_cast<GroupState&>(group).mark_has_remote_tasks();
}

/// Runs `task` for a worker that is not inside a wait. Such a worker may run any task, so it also
/// runs the continuation of a future directly, instead of queueing it.
void run_outermost_task(Worker& worker, const TaskEntry& task) noexcept {
    if (task.scope.is_group()) return run_task(worker, task);
    flush_completion_count(worker);
    FutureState::execute_with_bypass(task, worker);
}

/// Runs a stolen `task` and times it, without the time spent idle in nested waits. The duration
/// throttles further steals from the victim, and tells the pool whether its tasks are long.
void run_stolen_task(Worker& worker, const TaskEntry& task) noexcept {
    Worker& victim = worker.get_last_victim();
    const WorkerMetrics& metrics = worker.get_metrics();
    const std::uint64_t executed_count_before = worker.get_executed_count();
    const os::TimePoint busy_clock_before = os::Clock::now() - metrics.get_idle_time();

    run_outermost_task(worker, task);

    const os::TimePoint now = os::Clock::now();
    const std::chrono::nanoseconds busy_time = now - metrics.get_idle_time() - busy_clock_before;
    if (busy_time < tuning::min_stolen_task_duration) victim.throttle_steal_requests(now);
    // The count includes the tasks that ran inside this one, and is 0 if it was skipped.
    const auto task_count =
        static_cast<std::int64_t>(worker.get_executed_count() - executed_count_before);
    if (task_count != 0)
        worker.get_scheduler().get_idle_workers().record_task_duration(busy_time / task_count);
}

}  // namespace

constinit const TaskCallbacks task_callbacks{.run_on_caller = run_on_caller,
                                             .on_batch_steal = mark_group_has_remote_tasks};

bool run_worker_loop(Worker& worker, bool is_resumed) noexcept {
    using Result = Worker::FindTaskResult;
    PTL_ASSERT(Worker::get_current() == &worker);
    worker.set_in_worker_loop(true);
    TaskEntry task;
    Result result = is_resumed ? worker.search_for_task(task, true) : Result::retry;
    for (;;) {
        if (PTL_LIKELY(result == Result::task)) {
            run_outermost_task(worker, task);
        } else if (result == Result::stolen_task) {
            run_stolen_task(worker, task);
        } else if (result != Result::retry) {
            return result == Result::exit;
        }
        result = worker.find_task(task, [&worker] { flush_completion_count(worker); });
    }
}

void drain_and_detach(Worker& worker) noexcept {
    worker.set_in_worker_loop(false);
    Mailbox& mailbox = worker.get_mailbox();
    mailbox.close();
    for (TaskEntry task; mailbox.try_pop(task, Mailbox::all_tasks);) run_task(worker, task);
    flush_completion_count(worker);
    worker.spill_and_detach();
}

void run_task(Worker& worker, const TaskEntry& task) noexcept {
    if (!task.scope.is_group()) {
        flush_completion_count(worker);
        return task.invoke(task, false);
    }
    GroupState& group = GroupState::from_scope(task.scope);
    CompletionBuffer& buffer = worker.get_completion_buffer();
    if (buffer.find_group() != &group) flush_completion_count(worker);
    group.execute_task(task);
    // A wait inside the task flushes before it returns, so the buffer has no other group now.
    buffer.add_completion(group);
}

void flush_completion_count_slow_path(Worker& worker) noexcept {
    CompletionBuffer& buffer = worker.get_completion_buffer();
    TaskScope* const group = buffer.find_group();
    // If new tasks have offset all completions, the group may already be destroyed.
    if (const std::uint64_t count = buffer.take_count(); count != 0)
        static_cast<GroupState*>(group)->complete_tasks(count);
}

}  // namespace PTL::detail
