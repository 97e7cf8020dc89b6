#include "scheduler/queues/OverflowQueue.hh"

#include "PTL/detail/os/Assert.hh"

#include <utility>

namespace PTL::detail {

void OverflowQueue::push_tasks(std::span<const TaskEntry> tasks) noexcept {
    if (tasks.empty()) return;
    const LockGuard lock(mutex_);
    for (const TaskEntry& task : tasks) {
        const auto node = nodes_.insert(nodes_.end(), {.task = task, .next_in_scope = {}});
        const auto [entry, is_new_scope] = scope_index_.try_emplace(
            task.scope.find_shared_scope(), ScopeTaskList{.oldest = node, .newest = node});
        if (!is_new_scope) std::exchange(entry->second.newest, node)->next_in_scope = node;
    }
    is_empty_.store(false);
}

bool OverflowQueue::has_tasks_in_scope(const TaskScope& scope) noexcept {
    const LockGuard lock(mutex_);
    return scope_index_.contains(&scope);
}

bool OverflowQueue::try_pop_oldest(TaskEntry& task) noexcept {
    if (is_empty()) return false;
    const LockGuard lock(mutex_);
    if (nodes_.empty()) return false;
    pop_oldest_in_scope(scope_index_.find(nodes_.front().task.scope.find_shared_scope()), task);
    return true;
}

bool OverflowQueue::try_pop_from_scope(const TaskScope& scope, TaskEntry& task) noexcept {
    if (is_empty()) return false;
    const LockGuard lock(mutex_);
    const auto entry = scope_index_.find(&scope);
    if (entry == scope_index_.end()) return false;
    pop_oldest_in_scope(entry, task);
    return true;
}

std::size_t OverflowQueue::remove_stale_entries(StalePredicate is_stale) noexcept {
    NodeList stale_nodes;
    std::size_t kept_count = 0;
    {
        const LockGuard lock(mutex_);
        const auto entry = scope_index_.find(nullptr);
        if (entry == scope_index_.end()) return 0;
        ScopeTaskList& list = entry->second;
        // Keeping the newest node keeps the index entry and `is_empty_` valid.
        for (NodeIterator* link = &list.oldest; *link != list.newest;) {
            const auto node = *link;
            if (is_stale(node->task)) {
                *link = node->next_in_scope;
                stale_nodes.splice(stale_nodes.end(), nodes_, node);
            } else {
                link = &node->next_in_scope;
                ++kept_count;
            }
        }
    }
    // Releasing a future's last reference runs user destructors, so the mutex must not be held.
    for (const Node& node : stale_nodes) node.task.invoke(node.task, true);
    return kept_count;
}

void OverflowQueue::pop_oldest_in_scope(ScopeIndex::iterator entry, TaskEntry& task) noexcept {
    PTL_ASSERT(entry != scope_index_.end());
    const NodeIterator node = entry->second.oldest;
    task = node->task;
    if (node == entry->second.newest) {
        scope_index_.erase(entry);
    } else {
        entry->second.oldest = node->next_in_scope;
    }
    nodes_.erase(node);
    PTL_ASSERT(nodes_.empty() == scope_index_.empty());
    if (nodes_.empty()) {
        scope_index_ = ScopeIndex();  // Frees the bucket array, which `erase` never shrinks.
        is_empty_.store(true);
    }
}

}  // namespace PTL::detail
