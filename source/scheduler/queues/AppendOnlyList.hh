#pragma once

#include "PTL/detail/os/Atomic.hh"

#include <memory>
#include <utility>

namespace PTL::detail {

/// A lock-free, intrusive, singly linked list of reusable nodes, each of which one thread at a time
/// can acquire. It grows when `acquire_node` finds no free node.
///
/// Nodes are deleted only with the list, so any thread may traverse it at any time with no memory
/// reclamation scheme. `Node` must have:
/// - `Atomic<Node*> next_`, initially null and accessible to this class;
/// - `bool try_acquire()`, which succeeds for one caller until that caller releases the node.
template <class Node>
class AppendOnlyList {
public:
    AppendOnlyList() = default;
    ~AppendOnlyList() {
        for (Node* node = find_first(); node;) delete std::exchange(node, node->next_.load());
    }

    AppendOnlyList(const AppendOnlyList&) = delete;
    AppendOnlyList& operator=(const AppendOnlyList&) = delete;

    /// Acquires and returns the first free node. If there is none, appends `Node(args...)`.
    template <class... Args>
    Node& acquire_node(const Args&... args) {
        for (Atomic<Node*>* link = &first_;;) {
            Node* node = link->load();
            if (!node) {
                auto new_node = std::make_unique<Node>(args...);
                // If another thread appends first, this stores that thread's node in `node`.
                if (link->compare_exchange_strong(node, new_node.get())) node = new_node.release();
            }
            if (node->try_acquire()) return *node;
            link = &node->next_;
        }
    }

    /// Returns the oldest node, or null if the list is empty.
    Node* find_first() const noexcept { return first_.load(); }

    /// Returns the first node that satisfies `predicate`, or null. The search starts after
    /// `previous` and wraps around, or starts at the oldest node if `previous` is null.
    template <class Predicate>
    Node* find_node_after(Node* previous, Predicate predicate) const {
        Node* const start = previous ? get_cyclic_next(*previous) : find_first();
        if (!start) return nullptr;
        Node* node = start;
        do {
            if (predicate(*node)) return node;
            node = get_cyclic_next(*node);
        } while (node != start);
        return nullptr;
    }

private:
    Node* get_cyclic_next(const Node& node) const noexcept {
        Node* const next = node.next_.load();
        return next ? next : find_first();
    }

    Atomic<Node*> first_{nullptr};
};

}  // namespace PTL::detail
