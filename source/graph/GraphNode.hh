#pragma once

#include "PTL/detail/graph/NodeVTable.hh"
#include "PTL/detail/support/JoinCounter.hh"

#include <bit>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <memory_resource>
#include <span>

namespace PTL::detail {

/// One node of a graph, in one cache line. A small callable and up to two successors are stored
/// inline, and anything larger in the graph's arena.
///
/// While the graph runs, the threads of the node's predecessors update `pending_predecessors`, and
/// the last of them executes the node. The other fields are then constant.
struct alignas(cache_line_bytes) GraphNode {
    static constexpr std::size_t inline_callable_bytes = 24;
    static constexpr std::uint32_t inline_successor_capacity = 2;
    /// The flag in `pending_predecessors` that says that a predecessor has thrown or was skipped.
    static constexpr std::uint32_t skip_flag = std::uint32_t{1} << 31;
    using PredecessorCounter = JoinCounter<std::uint32_t, skip_flag>;
    /// The limit on the nodes of a graph, and on the predecessors and successors of a node.
    static constexpr std::uint32_t max_count = PredecessorCounter::max_count;

    /// Allocates the storage for the callable, which the caller must then construct.
    GraphNode(const NodeVTable& callable_vtable, std::uint32_t node_index,
              std::pmr::memory_resource& arena)
        : vtable(&callable_vtable), index(node_index) {
        if (!has_inline_callable())
            external_callable = arena.allocate(vtable->size_bytes, vtable->alignment);
    }

    bool has_inline_callable() const noexcept {
        return vtable->size_bytes <= inline_callable_bytes && vtable->alignment <= alignof(void*);
    }
    void* get_callable() noexcept {
        return has_inline_callable() ? inline_callable : external_callable;
    }
    bool is_gpu_node() const noexcept { return vtable->launch != nullptr; }

    std::span<GraphNode* const> get_successors() const noexcept {
        return {
            successor_count <= inline_successor_capacity ? inline_successors : external_successors,
            successor_count};
    }

    /// Adds an edge to `successor`. If the allocation throws, neither node has changed.
    void add_successor(GraphNode& successor, std::pmr::memory_resource& arena) {
        // The capacity doubles at each power of two. The arena frees nothing until it is destroyed.
        if (successor_count >= inline_successor_capacity && std::has_single_bit(successor_count)) {
            std::pmr::polymorphic_allocator<GraphNode*> allocator(&arena);
            GraphNode** const larger = allocator.allocate(2 * std::size_t{successor_count});
            std::uninitialized_copy_n(get_successors().data(), successor_count, larger);
            external_successors = larger;
        }
        GraphNode** const successors =
            successor_count < inline_successor_capacity ? inline_successors : external_successors;
        successors[successor_count++] = &successor;
        // Starting a run publishes the counter.
        successor.pending_predecessors.reset(++successor.predecessor_count);
    }

    /// Resets the counter for the next run. Returns false if the node must be skipped in this run.
    /// Call it after the last predecessor has arrived; completing the run publishes the reset.
    bool reset_for_next_run() noexcept {
        const bool is_skipped = pending_predecessors.get_flags() != 0;
        pending_predecessors.reset(predecessor_count);
        return !is_skipped;
    }

    const NodeVTable* const vtable;
    union {
        alignas(void*) std::byte inline_callable[inline_callable_bytes];
        void* external_callable;
    };
    union {
        GraphNode* inline_successors[inline_successor_capacity];
        GraphNode** external_successors;
    };
    std::uint32_t successor_count = 0;
    std::uint32_t predecessor_count = 0;
    PredecessorCounter pending_predecessors;
    const std::uint32_t index;  ///< The node's position in the order of addition.
};

static_assert(sizeof(GraphNode) == cache_line_bytes);

}  // namespace PTL::detail
