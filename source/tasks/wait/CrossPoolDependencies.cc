#include "tasks/wait/CrossPoolDependencies.hh"

#include "PTL/detail/os/Mutex.hh"
#include "os/Fork.hh"
#include "scheduler/Scheduler.hh"
#include "support/RetryingContainers.hh"
#include "tasks/DependentTraversal.hh"

namespace PTL::detail {
namespace {

/// A future unregisters before it processes its last input. So while a thread holds `mutex`, no
/// registered future can complete, except for external work.
struct CrossPoolDependencies {
    Mutex mutex;
    RetryingUnorderedMap<FutureState*, std::uint64_t> scheduler_ids PTL_GUARDED_BY(mutex);
};

os::ForkSafeSingleton<CrossPoolDependencies> cross_pool_dependencies;

/// Returns true if the registered `future`, or a transitive dependent, is a pending continuation of
/// `scheduler`. `visited` caches, across calls, the states for which that is known to be false.
bool blocks_shutdown(const Scheduler& scheduler, FutureState& future,
                     RetryingUnorderedSet<FutureState*>& visited) {
    if (future.is_pending_continuation_of(scheduler)) return true;
    // External work can complete at any time, so its dependents cannot be traversed.
    if (future.get_external_completion()) return false;
    const TraversalResult result = traverse_dependents(future, [&](FutureState& state) {
        if (state.is_pending_continuation_of(scheduler)) return VisitAction::stop;
        return visited.insert(&state).second ? VisitAction::descend : VisitAction::skip;
    });
    if (result == TraversalResult::exhausted) return false;
    // Some of the visited states lead to the continuation. A new set also frees the buckets, which
    // `clear` would have to scan on each call.
    visited = RetryingUnorderedSet<FutureState*>();
    return true;
}

}  // namespace

void register_cross_pool_dependency(FutureState& future, std::uint64_t scheduler_id) noexcept {
    CrossPoolDependencies& registry = cross_pool_dependencies.get();
    const LockGuard lock(registry.mutex);
    PTL_ASSERT(!registry.scheduler_ids.contains(&future));
    registry.scheduler_ids.emplace(&future, scheduler_id);
}

void unregister_cross_pool_dependency(FutureState& future) noexcept {
    CrossPoolDependencies& registry = cross_pool_dependencies.get();
    const LockGuard lock(registry.mutex);
    registry.scheduler_ids.erase(&future);
}

FutureStateVector list_cross_pool_dependencies(const Scheduler& scheduler) noexcept {
    CrossPoolDependencies& registry = cross_pool_dependencies.get();
    const LockGuard lock(registry.mutex);
    FutureStateVector futures;
    RetryingUnorderedSet<FutureState*> visited;
    for (const auto& [future, scheduler_id] : registry.scheduler_ids) {
        if (scheduler_id == scheduler.get_id() && blocks_shutdown(scheduler, *future, visited))
            futures.emplace_back(future);
    }
    return futures;
}

}  // namespace PTL::detail
