#include "tasks/wait/DependencySet.hh"

#include "scheduler/Scheduler.hh"
#include "support/RetryingContainers.hh"
#include "tasks/MultiTaskFuture.hh"
#include "tasks/wait/BlockedWait.hh"

#include <algorithm>
#include <iterator>
#include <utility>

namespace PTL::detail {

/// The futures in the set that have not been seen to be ready, explored by an incremental
/// depth-first search. A future with pending inputs is not examined again until they are ready, so
/// helping along a chain takes time linear in its length.
class DependencySet::FutureDependencyGraph {
public:
    bool contains(const TaskScope* scope) const noexcept { return nodes_.contains(scope); }
    bool has_multi_task_futures() const noexcept { return multi_task_future_count_ != 0; }

    void add_roots(const FutureStateVector& futures) { add_nodes(nullptr, futures); }

    /// Continues the search until it can store a task of `scheduler` in `task`. Returns false if no
    /// node is left to examine.
    bool find_task(Scheduler& scheduler, TaskEntry& task, SearchMode mode) {
        for (;;) {
            if (search_stack_.empty()) {
                if (mode == SearchMode::skip_running || running_nodes_.empty()) return false;
                mode = SearchMode::skip_running;
                search_stack_.swap(running_nodes_);
            }
            // A node that yields a task stays on the stack, to be examined after that has run.
            Node& node = *search_stack_.back();
            if (try_take_task(*node.state, scheduler, task)) return true;
            search_stack_.pop_back();
            if (node.state->is_ready()) {
                remove_node(node);
            } else {
                expand_node(node);
            }
        }
    }

private:
    struct Node {
        FutureStatePtr state;
        Node* dependent = nullptr;               ///< The node whose input this is. Null for a root.
        std::size_t pending_input_count = 0;     ///< The nodes whose `dependent` is this one.
        std::uint64_t last_sequence_number = 0;  ///< Of the dynamic dependencies already added.
    };

    static bool try_take_task(FutureState& state, Scheduler& scheduler, TaskEntry& task) {
        if (state.is_runnable_on(scheduler)) {
            task = state.make_task_entry(scheduler);
            return true;
        }
        return state.as_multi_task_future() &&
               scheduler.get_overflow_queue().try_pop_from_scope(state, task);
    }

    /// Adds the futures that the incomplete `node` currently depends on.
    void expand_node(Node& node) {
        FutureStateVector inputs;
        node.state->list_unready_inputs(inputs);
        add_nodes(&node, inputs);
        if (node.pending_input_count == 0) running_nodes_.push_back(&node);
        if (MultiTaskFuture* const future = node.state->as_multi_task_future()) {
            // These become roots, so that `node` is rechecked for more while they are pending.
            FutureStateVector dependencies;
            node.last_sequence_number = future->get_dynamic_dependencies().list_dependencies_after(
                node.last_sequence_number, dependencies);
            add_roots(dependencies);
        }
    }

    /// Adds those of `futures` that are new and may have tasks, as inputs of `dependent`.
    void add_nodes(Node* dependent, const FutureStateVector& futures) {
        // The reverse order leaves the first future on top of the stack.
        for (std::size_t index = futures.size(); index-- != 0;) {
            const FutureStatePtr& future = futures[index];
            if (!future->depends_on_pool_task()) continue;
            const auto [entry, is_new] =
                nodes_.try_emplace(future.get(), Node{.state = future, .dependent = dependent});
            if (!is_new) continue;
            search_stack_.push_back(&entry->second);
            if (dependent) ++dependent->pending_input_count;
            if (future->as_multi_task_future()) ++multi_task_future_count_;
        }
    }

    /// Removes the ready `node`, and schedules its dependent for examination after its last input.
    void remove_node(const Node& node) {
        PTL_ASSERT(node.pending_input_count == 0);
        if (node.dependent && --node.dependent->pending_input_count == 0)
            search_stack_.push_back(node.dependent);
        if (node.state->as_multi_task_future()) --multi_task_future_count_;
        const TaskScope* const key = node.state.get();
        nodes_.erase(key);
    }

    RetryingUnorderedMap<const TaskScope*, Node> nodes_;
    RetryingVector<Node*> search_stack_;
    /// The incomplete nodes that no input will bring back to the stack. Most are running, or about
    /// to be queued.
    RetryingVector<Node*> running_nodes_;
    std::size_t multi_task_future_count_ = 0;
};

DependencySet::DependencySet(const WaitCondition& condition) noexcept : condition_(condition) {}

DependencySet::~DependencySet() = default;

bool DependencySet::has_multi_task_futures() const noexcept {
    return future_graph_ && future_graph_->has_multi_task_futures();
}

bool DependencySet::find_future_task(Scheduler& scheduler, TaskEntry& task,
                                     SearchMode mode) noexcept {
    if (condition_.future && condition_.future->is_runnable_on(scheduler)) {
        task = condition_.future->make_task_entry(scheduler);
        return true;
    }
    FutureStateVector roots;
    if (condition_.group) {
        last_sequence_number_ =
            condition_.group->list_dynamic_dependencies(last_sequence_number_, roots);
    }
    if (condition_.future && !future_graph_) roots.emplace_back(condition_.future);
    add_futures(roots);
    return future_graph_ && future_graph_->find_task(scheduler, task, mode);
}

DependencySet::CrossPoolResult DependencySet::follow_cross_pool_waits(Scheduler& scheduler,
                                                                      TaskEntry& task) noexcept {
    using enum CrossPoolResult;
    add_futures(condition_.get_implicit_dependencies());
    if (future_graph_ && future_graph_->find_task(scheduler, task, SearchMode::skip_running))
        return found_task;

    BlockedWaitRegistry& registry = BlockedWaitRegistry::get_instance();
    const LockGuard lock(registry.mutex);

    // A blocked worker of this pool runs its own dependencies, so its wait need not be followed.
    BlockedWaitList remaining_waits;
    std::ranges::copy_if(registry.waits, std::back_inserter(remaining_waits),
                         [&](const BlockedWait* wait) { return wait->scheduler != &scheduler; });

    // The conditions of other threads are valid only under the mutex, so they are not kept.
    RetryingVector<const WaitCondition*> conditions{&condition_};
    const auto is_awaited = [&](const TaskScope& scope) {
        return contains_directly(&scope) ||
               std::ranges::any_of(conditions, [&](const WaitCondition* condition) {
                   return &condition->get_scope() == &scope;
               });
    };
    const auto blocks_dependency = [&](const BlockedWait* wait) {
        bool is_found = std::ranges::any_of(conditions, [&](const WaitCondition* condition) {
            return condition->depends_on_worker(wait->worker);
        });
        for_each_ancestor(wait->frame, nullptr, [&](const TaskFrame& frame) {
            is_found = is_found || is_awaited(frame.get_scope());
        });
        return is_found;
    };

    for (;;) {
        const auto wait = std::ranges::find_if(remaining_waits, blocks_dependency);
        if (wait == remaining_waits.end())
            return conditions.size() == 1 ? found_nothing : found_scope;
        const WaitCondition& condition = (*wait)->condition;
        remaining_waits.erase(wait);
        conditions.push_back(&condition);

        if (condition.group &&
            scheduler.get_overflow_queue().try_pop_from_scope(*condition.group, task))
            return found_task;
        add_futures(condition.list_direct_dependencies());
        if (find_future_task(scheduler, task, SearchMode::skip_running)) return found_task;
    }
}

bool DependencySet::contains_group(const TaskScope* group) const noexcept {
    for (const TaskScope* scope = group; !contains_directly(scope);) {
        const TaskFrame* const frame = scope->find_enclosing_frame();
        if (!frame) return false;
        scope = &frame->get_scope();
    }
    return true;
}

bool DependencySet::contains_directly(const TaskScope* scope) const noexcept {
    return scope == &condition_.get_scope() || (future_graph_ && future_graph_->contains(scope));
}

void DependencySet::add_futures(const FutureStateVector& futures) {
    if (futures.empty()) return;
    if (!future_graph_) {
        future_graph_ =
            retry_on_bad_alloc([] { return std::make_unique<FutureDependencyGraph>(); });
    }
    future_graph_->add_roots(futures);
}

}  // namespace PTL::detail
