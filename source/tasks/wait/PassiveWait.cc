#include "tasks/wait/PassiveWait.hh"

#include "PTL/detail/tasks/ExternalCompletion.hh"
#include "scheduler/Worker.hh"
#include "support/SpinWait.hh"
#include "tasks/Tuning.hh"
#include "tasks/WorkerLoop.hh"
#include "tasks/wait/BlockedWait.hh"
#include "tasks/wait/DeadlockDetector.hh"

#include <optional>

namespace PTL::detail {
namespace {

thread_local void (*wait_poll_callback)() noexcept = nullptr;

void run_affinity_tasks_during_wait(Worker& worker) noexcept {
    for (TaskEntry task; worker.get_mailbox().try_pop(task, Mailbox::during_wait_only);)
        run_task(worker, task);
    flush_completion_count(worker);
}

}  // namespace

void set_wait_poll_callback(void (*callback)() noexcept) noexcept {
    wait_poll_callback = callback;
}

void sleep_until_notified(WaitCondition& condition, OneShotEvent& event,
                          os::TimePoint deadline) noexcept {
    // Each event is rechecked after the registration for it, so that no notification is lost.
    const std::uint64_t threshold = condition.prepare_sleep_threshold();
    const WaitRegistration scope_registration(event, &condition.get_scope(), threshold);
    std::optional<WaitRegistration> mailbox_registration;
    Worker* const worker = Worker::get_current();
    if (worker) {
        mailbox_registration.emplace(event, &worker->get_mailbox());
        if (worker->get_mailbox().has_tasks(Mailbox::during_wait_only)) return;
    }
    if (condition.prepare_sleep_threshold() < threshold || condition.is_satisfied() ||
        condition.is_deadlocked())
        return;
    if (worker) worker->get_metrics().record_park();
    event.wait_until(deadline);
    if (worker) worker->get_metrics().record_unpark();
}

bool wait_without_helping(WaitCondition& condition, os::TimePoint deadline) noexcept {
    ExternalCompletion* const external =
        condition.future ? condition.future->get_external_completion() : nullptr;
    SpinWait spin_wait = external ? SpinWait(external->get_spin_duration()) : SpinWait();
    std::optional<BlockedWait> blocked_wait;
    Worker* const worker = Worker::get_current();
    if (external && deadline == os::no_deadline && !wait_poll_callback)
        external->poll_completion_inline();
    while (!condition.is_satisfied()) {
        if (has_deadline_passed(deadline) || condition.is_deadlocked()) return false;
        if (wait_poll_callback) wait_poll_callback();
        if (worker) run_affinity_tasks_during_wait(*worker);
        if (worker ? worker->get_metrics().spin_and_record(spin_wait) : spin_wait.spin_once())
            continue;
        if (!blocked_wait && deadline == os::no_deadline) {
            detect_wait_cycle(blocked_wait.emplace(condition));
            if (condition.is_deadlocked()) return false;
        }
        OneShotEvent event;
        sleep_until_notified(
            condition, event,
            wait_poll_callback ? os::Clock::now() + tuning::min_sleep_backoff : deadline);
    }
    return true;
}

}  // namespace PTL::detail
