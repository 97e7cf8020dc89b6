#pragma once

#include "PTL/detail/os/Assert.hh"
#include "PTL/detail/os/Atomic.hh"
#include "scheduler/queues/AppendOnlyList.hh"
#include "scheduler/queues/InjectionQueue.hh"

namespace PTL::detail {

/// The injection queues of one pool: one for each external thread that submits to it.
///
/// A thread keeps its queue until it exits. The queue then stays in the list, with any tasks that
/// it still has, and the next thread reuses it. Any thread may call any function.
class InjectionQueueList {
public:
    /// A queue, and the flag that gives one producer exclusive use of it.
    class Node {
    public:
        explicit Node(bool has_heavy_fence) : queue(has_heavy_fence) {}

        /// Lets another thread acquire the node. The caller must not push afterwards.
        void release() noexcept {
            PTL_ASSERT(is_acquired_.load());
            is_acquired_.store(false);
        }

        InjectionQueue queue;

    private:
        friend class AppendOnlyList<Node>;

        bool try_acquire() noexcept { return !is_acquired_.load() && !is_acquired_.exchange(true); }

        alignas(cache_line_bytes) Atomic<Node*> next_{nullptr};
        Atomic<bool> is_acquired_{false};
    };

    explicit InjectionQueueList(bool has_heavy_fence) noexcept
        : has_heavy_fence_(has_heavy_fence) {}

    /// Acquires a node whose queue has no producer, and allocates one if there is none.
    Node& acquire_node() { return nodes_.acquire_node(has_heavy_fence_); }

    /// Calls `visitor(queue)` for each queue until it returns true, and returns whether it did.
    ///
    /// The caller keeps `cursor`, initially null, between calls. Each call starts after the queue
    /// at which the previous one stopped, so the producers are served round-robin.
    template <class Visitor>
    bool visit_until(Node*& cursor, Visitor visitor) {
        Node* const found =
            nodes_.find_node_after(cursor, [&](Node& node) { return visitor(node.queue); });
        if (found) cursor = found;
        return found != nullptr;
    }

    /// Calls `visitor(queue)` for each queue.
    template <class Visitor>
    void for_each(Visitor visitor) {
        nodes_.find_node_after(nullptr, [&](Node& node) {
            visitor(node.queue);
            return false;
        });
    }

private:
    const bool has_heavy_fence_;
    AppendOnlyList<Node> nodes_;
};

}  // namespace PTL::detail
