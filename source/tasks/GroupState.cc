#include "PTL/detail/tasks/GroupState.hh"

#include "PTL/Cancelled.hh"
#include "PTL/Failure.hh"
#include "PTL/detail/os/Assert.hh"
#include "PTL/detail/scheduler/DefaultScheduler.hh"
#include "profile/Profile.hh"
#include "scheduler/Worker.hh"
#include "support/WaitTable.hh"
#include "tasks/GroupColdState.hh"
#include "tasks/wait/GroupWait.hh"

#include <algorithm>
#include <stdexcept>
#include <string>

namespace PTL::detail {
namespace {

/// Returns the value of `owner_` for a calling thread that is not a worker of the group's pool.
/// The address is odd, so it differs from the address of every `DequeOwnerEnd`.
const void* get_external_thread_token() noexcept {
    alignas(2) static thread_local char bytes[2];
    return &bytes[1];
}

}  // namespace

// The scheduler and the owner.

void GroupState::set_scheduler(Scheduler* scheduler) noexcept {
    if (!scheduler && !thread_context.scheduler)
        scheduler = thread_context.default_scheduler_override;
    const bool is_on_own_pool = scheduler && scheduler == thread_context.scheduler;
    creating_frame_ = is_on_own_pool ? thread_context.frame : nullptr;
    owner_ = is_on_own_pool ? thread_context.deque : get_external_thread_token();
    scheduler_ = scheduler;
    fork_generation_ = CompactForkGeneration();
    if (GroupColdState* cold_state = cold_state_.load())
        cold_state->is_scheduler_retained.store(false);
}

void GroupState::rebind_scheduler(Scheduler* scheduler) {
    if (!scheduler || cold_state_.load()) get_or_create_cold_state().is_pool_unset = !scheduler;
    set_scheduler(scheduler);
}

ThreadPool* GroupState::get_pool() const {
    const GroupColdState* const cold_state = cold_state_.load();
    return cold_state && cold_state->is_pool_unset ? nullptr : get_scheduler().get_pool();
}

Scheduler& GroupState::get_scheduler() const {
    return scheduler_ ? *scheduler_ : get_default_scheduler();
}

std::shared_ptr<Scheduler> GroupState::find_scheduler() const noexcept {
    return scheduler_ ? scheduler_->shared_from_this() : find_default_scheduler();
}

bool GroupState::belongs_to(const Scheduler& scheduler) const noexcept {
    return &scheduler == (scheduler_ ? scheduler_ : find_default_scheduler().get());
}

bool GroupState::may_have_remote_tasks(const Scheduler& scheduler) const noexcept {
    if (scheduler_ && scheduler_ != &scheduler) return false;
    return thread_context.deque != owner_ || has_flag(remote_tasks_flag);
}

bool GroupState::is_owned_by_calling_external_thread() const noexcept {
    return owner_ == get_external_thread_token();
}

bool GroupState::is_owned_by_worker() const noexcept {
    return reinterpret_cast<std::uintptr_t>(owner_) % 2 == 0;
}

bool GroupState::is_from_parent_process() const noexcept {
    return scheduler_ ? scheduler_->is_from_parent_process() : fork_generation_.is_stale();
}

// Running tasks.

void GroupState::submit_task(const TaskEntry& task) {
    add_task_count();
    try {
        if (PTL_UNLIKELY(is_from_parent_process())) throw_created_before_fork("TaskGroup");
        if (thread_context.deque != owner_) mark_has_remote_tasks();
        get_scheduler().submit_task(task);
    } catch (...) {
        task.invoke(task, true);
        complete_tasks(1);
        throw;
    }
}

void GroupState::execute_inline(const TaskEntry& task) noexcept {
    add_task_count();
    execute_task(task);
    complete_tasks(1);
}

void GroupState::execute_task(const TaskEntry& task) noexcept {
    PTL_ASSERT(task.scope == TaskScopePtr::for_group(*this));
    const TaskFrame frame(*this);
    const std::uint32_t flags = flags_.load();
    const bool skip = (flags & cancel_flag) != 0;
    if (thread_context.deque && !skip) thread_context.deque->record_executed_task();
    if (PTL_LIKELY((flags & profiled_flag) == 0) || skip) return task.invoke(task, skip);
    const ProfileRange range(get_name());
    task.invoke(task, false);
}

void GroupState::cancel() noexcept {
    set_flag(cancel_flag);
}

// Counting tasks.

void GroupState::add_task_count() noexcept {
    if (is_owned_by_caller()) return add_to_owner_count(1);
    mark_has_remote_tasks();
    add_non_owner_task_count();
}

void GroupState::add_non_owner_task_count() noexcept {
    PTL_ASSERT(has_flag(remote_tasks_flag | cold_state_flag));
    Worker* const worker = Worker::get_current();
    if (!worker || !worker->get_completion_buffer().try_offset_completion(*this))
        ++non_owner_count_;
}

void GroupState::complete_tasks(std::uint64_t count) noexcept {
    // The group may be destroyed after the addition. `notify_waiters` never dereferences the key.
    const TaskScope* const key = this;
    notify_waiters(key, completed_count_.fetch_add(count) + count);
}

std::uint64_t GroupState::get_submitted_count() const noexcept {
    // In this order, the sum includes the children of each task that the owner has counted down.
    const std::uint64_t owner_count = owner_count_.load();
    return owner_count + non_owner_count_.load();
}

std::int64_t GroupState::get_pending_count() const noexcept {
    // Read first, so that each completion that it includes has its submission included too.
    const std::uint64_t completed_count = completed_count_.load();
    return static_cast<std::int64_t>(get_submitted_count() - completed_count);
}

std::int64_t GroupState::estimate_pending_count() const noexcept {
    std::int64_t count = get_pending_count();
    if (count == 0 || is_from_parent_process()) return count;
    const std::shared_ptr<Scheduler> scheduler = find_scheduler();
    if (!scheduler) return count;
    for (Worker* worker : scheduler->get_workers())
        count -= static_cast<std::int64_t>(worker->get_completion_buffer().get_count_for(*this));
    // The group is not complete until the last buffer has been flushed.
    return std::max<std::int64_t>(count, 1);
}

// Waiting.

void GroupState::notify_remote_waiters() noexcept {
    if (!has_flag(remote_waiter_flag) || thread_context.deque != owner_) return;
    // A full fence, which orders the plain stores to `owner_count_` before the notification.
    completed_count_.fetch_add(0);
    notify_waiters(static_cast<const TaskScope*>(this));
}

void GroupState::wait_slow_path() {
    notify_remote_waiters();
    if (get_pending_count() != 0) {
        if (is_from_parent_process()) throw_created_before_fork("TaskGroup");
        GroupWait condition(*this);
        wait_until(condition);
        // After a wait from inside the group, tasks are still pending and must stay cancelled.
        if (condition.excludes_waiting_tasks()) return;
    }
    if (is_cancelled()) flags_.fetch_and(~cancel_flag);
}

void GroupState::join_slow_path() {
    notify_remote_waiters();
    throw_if_caller_inside("join");
    wait_slow_path();
    if (const std::exception_ptr exception = take_exception()) std::rethrow_exception(exception);
}

void GroupState::clear() {
    throw_if_caller_inside("clear");
    wait();
    report_exception(take_exception());
}

void GroupState::destroy_slow_path() noexcept {
    // Do not wait for tasks that may never complete: those of the parent of a fork, and those of a
    // static group while a task is in `exit`. A local group needs no check for `exit`, which is
    // slow.
    if (get_pending_count() != 0 &&
        (is_from_parent_process() || (!is_local_to_current_task() && is_exiting_from_task())))
        return;
    if (is_caller_inside()) {
        abort_with_message(
            "PTL: a TaskGroup is being destroyed by one of its own tasks, but it must outlive "
            "them; "
            "give its ownership to the code that waits for it");
    }
    if (get_pending_count() != 0) set_flag(destroying_flag);
    wait();
    report_exception(take_exception());
    delete cold_state_.load();
}

bool GroupState::is_local_to_current_task() const noexcept {
    return creating_frame_ == thread_context.frame && find_enclosing_frame();
}

bool GroupState::is_caller_inside() const noexcept {
    if (get_pending_count() == 0 || is_local_to_current_task()) return false;
    bool is_inside = false;
    for_each_ancestor(thread_context.frame, nullptr,
                      [&](const TaskFrame& frame) { is_inside |= &frame.get_scope() == this; });
    return is_inside;
}

void GroupState::throw_if_caller_inside(const char* operation_name) const {
    if (!is_caller_inside()) return;
    throw std::logic_error(std::string("PTL: a task cannot ") + operation_name +
                           " its own TaskGroup, because the group is not complete until that task "
                           "returns; call wait() instead");
}

// Exceptions.

void GroupState::record_current_exception() noexcept {
    if (is_cancelled() && is_cancellation(std::current_exception())) return;
    report_exception(get_or_create_cold_state().first_exception.record(std::current_exception()));
}

std::exception_ptr GroupState::take_exception() noexcept {
    GroupColdState* const cold_state = cold_state_.load();
    return cold_state ? cold_state->first_exception.take() : nullptr;
}

void GroupState::report_exception(const std::exception_ptr& exception) const noexcept {
    if (!exception) return;
    if (*get_name() == '\0') return report_failure("a task in a group", exception);
    const std::string origin =
        retry_on_bad_alloc([&] { return "a task in group \"" + std::string(get_name()) + '"'; });
    report_failure(origin, exception);
}

// Dynamic dependencies.

std::uint64_t GroupState::add_dynamic_dependency(FutureState& future) {
    GroupColdState& cold_state = get_or_create_cold_state();
    if (!cold_state.is_scheduler_retained.load()) {
        const LockGuard lock(cold_state.mutex);
        if (!cold_state.is_scheduler_retained.exchange(true))
            cold_state.scheduler = find_scheduler();
    }
    const std::uint64_t sequence_number =
        future.depends_on_pool_task() ? cold_state.dynamic_dependencies.add_dependency(future) : 0;
    // The owner counts this way too, because reading `owner_` would contend for the cache line of
    // `owner_count_`.
    add_non_owner_task_count();
    return sequence_number;
}

void GroupState::remove_dynamic_dependency(std::uint64_t sequence_number) noexcept {
    PTL_ASSERT(sequence_number != 0);
    cold_state_.load()->dynamic_dependencies.remove_dependency(sequence_number);
}

std::uint64_t GroupState::list_dynamic_dependencies(std::uint64_t sequence_number,
                                                    FutureStateVector& dependencies,
                                                    std::size_t max_count) const {
    GroupColdState* const cold_state = cold_state_.load();
    if (!cold_state) return sequence_number;
    return cold_state->dynamic_dependencies.list_dependencies_after(sequence_number, dependencies,
                                                                    max_count);
}

// The name, the flags and the cold state.

void GroupState::set_name(std::string_view name) {
    const bool is_short = name.size() < sizeof short_name_;
    if (is_short) {
        short_name_[name.copy(short_name_, name.size())] = '\0';
    } else {
        get_or_create_cold_state().long_name = name;
    }
    has_short_name_ = is_short;
    has_long_name_ = !is_short;
    if (is_profiling_enabled()) set_flag(profiled_flag);
}

const char* GroupState::get_name() const noexcept {
    if (has_long_name_) return cold_state_.load()->long_name.c_str();
    return has_short_name_ ? short_name_ : "";
}

void GroupState::set_flag(std::uint32_t flag) noexcept {
    // Testing first avoids a write to a cache line that all workers read.
    if (!has_flag(flag)) flags_.fetch_or(flag);
}

GroupColdState& GroupState::get_or_create_cold_state() {
    GroupColdState* cold_state = cold_state_.load();
    if (!cold_state) {
        set_flag(cold_state_flag);
        auto new_state = retry_on_bad_alloc([] { return std::make_unique<GroupColdState>(); });
        if (cold_state_.compare_exchange_strong(cold_state, new_state.get()))
            cold_state = new_state.release();
    }
    return *cold_state;
}

}  // namespace PTL::detail
