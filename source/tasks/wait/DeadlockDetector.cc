#include "tasks/wait/DeadlockDetector.hh"

#include "scheduler/Worker.hh"
#include "support/RetryingContainers.hh"
#include "tasks/wait/WaitForClosure.hh"

#include <algorithm>
#include <format>
#include <iterator>
#include <map>
#include <memory>
#include <optional>
#include <string>

namespace PTL::detail {
namespace {

using ClosureMap = RetryingUnorderedMap<const BlockedWait*, WaitForClosure>;

/// Returns the explanation for `wait`, whose condition depends on its own task.
std::string format_wait_cycle(const BlockedWait& wait) {
    const std::string thread = wait.worker
                                   ? std::format("worker {} of pool {}", wait.worker->get_index(),
                                                 wait.scheduler->get_id())
                                   : "an external thread";
    return std::format(
        "it depends on the calling task, which runs on {}. Remove one wait of this cycle, or "
        "return a Future from a task instead of waiting in it.",
        thread);
}

/// Returns the explanation for `waits`, which has one entry for each worker of the starved pools.
std::string format_pool_starvation(const BlockedWaitList& waits) {
    std::map<std::uint64_t, std::size_t> worker_count_by_pool;
    for (const BlockedWait* wait : waits) ++worker_count_by_pool[wait->scheduler->get_id()];
    std::string pools;
    for (std::size_t index = 0; const auto [pool_id, worker_count] : worker_count_by_pool) {
        if (index != 0) pools += index + 1 == worker_count_by_pool.size() ? " and " : ", ";
        pools += std::format("pool {} ({} worker{})", pool_id, worker_count,
                             worker_count == 1 ? "" : "s");
        ++index;
    }
    return std::format(
        "all workers of {} are blocked on tasks queued on {}. Wait between pools in one direction "
        "only, or return the Future from the task instead of calling get().",
        pools, worker_count_by_pool.size() == 2 ? "the other pool" : "another of these pools");
}

/// Makes `wait` throw, with the string that `format_explanation()` returns in the message.
template <class Formatter>
void signal_deadlock(const BlockedWait& wait, Formatter format_explanation) noexcept {
    wait.condition.mark_deadlocked(retry_on_bad_alloc(
        [&] { return std::make_unique<const std::string>(format_explanation()); }));
}

/// Removes from `waits` the waits of each pool that has a worker with no entry in `waits`.
void filter_fully_blocked_pools(BlockedWaitList& waits) {
    const BlockedWaitList all_waits = waits;
    std::erase_if(waits, [&](const BlockedWait* wait) {
        return std::ranges::count(all_waits, wait->scheduler, &BlockedWait::scheduler) !=
               wait->scheduler->get_idle_workers().get_worker_count();
    });
}

/// Returns true if `wait` depends only on the pools of `sleeping_waits`, and on a task that is
/// queued on one of them and that no worker of that pool may run.
bool is_starved(const BlockedWait& wait, const BlockedWaitList& sleeping_waits,
                const ClosureMap& closures) {
    SchedulerSet schedulers;
    for (const BlockedWait* other : sleeping_waits) schedulers.insert(other->scheduler);
    const WaitForClosure& closure = closures.at(&wait);
    if (!closure.is_confined_to(schedulers)) return false;
    for (Scheduler* const scheduler : schedulers) {
        for (const TaskScope* const scope : closure.list_scopes_queued_on(*scheduler)) {
            const auto can_run_task = [&](const BlockedWait* other) {
                return other->scheduler == scheduler && closures.at(other).contains_scope(*scope);
            };
            if (std::ranges::none_of(sleeping_waits, can_run_task)) return true;
        }
    }
    return false;
}

}  // namespace

void detect_wait_cycle(const BlockedWait& caller) noexcept {
    if (!caller.frame) return;
    std::optional<WaitForClosure> closure;  // Declared first, so that it outlives the lock.
    BlockedWaitRegistry& registry = BlockedWaitRegistry::get_instance();
    const LockGuard lock(registry.mutex);
    closure.emplace(caller, registry.waits);

    // When the loop finds the caller, `last_wait` is the wait that depends on it directly.
    const BlockedWait* last_wait = &caller;
    while (last_wait && !closure->contains_wait(caller)) last_wait = closure->expand_next_wait();
    if (!last_wait) return;
    const bool selects_caller = caller.condition.can_throw() || !last_wait->condition.can_throw();
    const BlockedWait& victim = selects_caller ? caller : *last_wait;
    signal_deadlock(victim, [&] { return format_wait_cycle(victim); });
}

void detect_pool_starvation(const BlockedWait& caller) noexcept {
    ClosureMap closures;  // Declared first, so that it outlives the lock.
    BlockedWaitRegistry& registry = BlockedWaitRegistry::get_instance();
    const LockGuard lock(registry.mutex);
    PTL_ASSERT(caller.is_asleep);

    BlockedWaitList candidates;
    std::ranges::copy_if(registry.waits, std::back_inserter(candidates),
                         [](const BlockedWait* wait) {
                             return wait->is_asleep && !wait->condition.is_deadlocked();
                         });
    // Starvation needs a second pool. The test comes before the filter too, because that is slower.
    const auto is_on_other_pool = [&](const BlockedWait* wait) {
        return wait->scheduler != caller.scheduler;
    };
    if (std::ranges::none_of(candidates, is_on_other_pool)) return;
    filter_fully_blocked_pools(candidates);
    if (std::ranges::none_of(candidates, is_on_other_pool)) return;

    for (const BlockedWait* wait : candidates) {
        wait->scheduler->spill_queues();  // Only the overflow queue can be searched by scope.
        WaitForClosure& closure = closures.try_emplace(wait, *wait, registry.waits).first->second;
        while (closure.expand_next_wait()) continue;
        if (!closure.is_complete()) return;
    }

    // A wait that is not starved may return and free its worker, so its pool is not deadlocked.
    // That may in turn unblock other waits, so remove pools until a fixed point is reached.
    for (;;) {
        const auto live_wait = std::ranges::find_if_not(candidates, [&](const BlockedWait* wait) {
            return is_starved(*wait, candidates, closures);
        });
        if (live_wait == candidates.end()) break;
        candidates.erase(live_wait);
        filter_fully_blocked_pools(candidates);
    }
    if (candidates.empty()) return;

    const auto throwing_wait = std::ranges::find_if(
        candidates, [](const BlockedWait* wait) { return wait->condition.can_throw(); });
    const BlockedWait& victim =
        throwing_wait != candidates.end() ? **throwing_wait : *candidates.back();
    signal_deadlock(victim, [&] { return format_pool_starvation(candidates); });
}

}  // namespace PTL::detail
