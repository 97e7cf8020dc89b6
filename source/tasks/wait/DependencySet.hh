#pragma once

#include "tasks/wait/Wait.hh"

#include <cstdint>
#include <memory>

namespace PTL::detail {

/// The scopes that must complete before a condition can be satisfied. Their tasks are the only ones
/// that the waiting worker may run.
///
/// The set contains the condition's own scope and, transitively:
/// - the inputs of its futures;
/// - the futures that the tasks of its groups and multi-task futures have returned;
/// - the groups that are local variables of its tasks;
/// - whatever its tasks on other pools are blocked on.
///
/// It is discovered lazily, and only the waiting thread uses it.
class DependencySet {
public:
    enum class CrossPoolResult : std::uint8_t {
        found_nothing,  ///< No dependency is blocked in a wait on another pool.
        found_scope,    ///< One is, but nothing that it waits for can be run now.
        found_task,
    };

    /// Whether a search revisits the futures that an earlier search found running. There may be
    /// very many, and they have usually not changed.
    enum class SearchMode : std::uint8_t { skip_running, recheck_running };

    explicit DependencySet(const WaitCondition& condition) noexcept;
    ~DependencySet();

    DependencySet(const DependencySet&) = delete;
    DependencySet& operator=(const DependencySet&) = delete;

    /// Returns true if `task` belongs to a group or a multi-task future in the set. The entry of
    /// any other future is found with `find_future_task` instead.
    ///
    /// The caller must prevent `task` from running, which keeps its scope alive.
    bool contains_task(const TaskEntry& task) const noexcept {
        if (task.scope.is_group()) {
            const TaskScope* const group = &task.scope.get_group();
            return group == condition_.group || contains_group(group);
        }
        return task.scope.is_step() && contains_directly(task.scope.get());
    }

    /// Returns true if the set has a `MultiTaskFuture`, whose steps can be anywhere in the queues.
    bool has_multi_task_futures() const noexcept;

    /// Stores in `task` a new entry for a future in the set that is runnable on `scheduler`, or a
    /// step from that scheduler's overflow queue. Returns false if there is neither.
    bool find_future_task(Scheduler& scheduler, TaskEntry& task, SearchMode mode) noexcept;

    /// Adds the futures that the set's tasks on other pools are blocked on. Returns `found_task` if
    /// it has stored in `task` a task of `scheduler` that such a wait depends on.
    CrossPoolResult follow_cross_pool_waits(Scheduler& scheduler, TaskEntry& task) noexcept;

private:
    class FutureDependencyGraph;

    /// Returns true if `group` is in the set, directly or as a local variable of a task in it.
    bool contains_group(const TaskScope* group) const noexcept;

    /// Returns true if `scope` is the condition's own scope, or a future that has been discovered.
    bool contains_directly(const TaskScope* scope) const noexcept;

    void add_futures(const FutureStateVector& futures);

    const WaitCondition& condition_;
    /// The sequence number of the last dynamic dependency of the awaited group that has been added.
    std::uint64_t last_sequence_number_ = 0;
    /// Null until it is needed. Most waits run their group's tasks or their future directly.
    std::unique_ptr<FutureDependencyGraph> future_graph_;
};

}  // namespace PTL::detail
