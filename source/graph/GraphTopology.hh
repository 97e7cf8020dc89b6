#pragma once

#include "graph/GraphNode.hh"

#include <cstddef>
#include <cstdint>
#include <memory_resource>
#include <string>
#include <string_view>
#include <vector>

namespace PTL::detail {

/// The nodes, edges and names of one graph. It owns the nodes' callables. The nodes are stored in
/// fixed-size segments in an arena, so their addresses are stable.
///
/// It has no lock. Any number of threads may call the const functions while none modifies it.
class GraphTopology {
public:
    GraphTopology() = default;
    /// Destroys the callables in the reverse order of their addition.
    ~GraphTopology();

    GraphTopology(const GraphTopology&) = delete;
    GraphTopology& operator=(const GraphTopology&) = delete;

    /// Adds a node whose callable is created by `construct(storage, source)`. `name` may be empty.
    /// If this throws, no node has been added.
    GraphNode& add_node(std::string_view name, const NodeVTable& vtable, void* source,
                        CallableConstructor construct);
    void add_edge(GraphNode& from, GraphNode& to);

    std::uint32_t size() const noexcept { return node_count_; }
    GraphNode& operator[](std::size_t index) const noexcept {
        return segments_[index / nodes_per_segment][index % nodes_per_segment];
    }

    /// Returns the name of `node`, or null if it has none.
    const std::string* find_name(const GraphNode& node) const noexcept {
        const bool has_name = node.index < names_.size() && !names_[node.index].empty();
        return has_name ? &names_[node.index] : nullptr;
    }
    /// Returns the name of `node`, or "node N" with its index if it has none.
    std::string get_label(const GraphNode& node) const;

    /// Throws `std::invalid_argument`, naming the nodes of one cycle, if the graph has a cycle.
    void throw_if_cyclic() const;
    /// Returns the nodes in topological order, by Kahn's algorithm. Throws as `throw_if_cyclic`
    /// does.
    std::vector<GraphNode*> sort_topologically() const;

private:
    static constexpr std::uint32_t nodes_per_segment = 32;

    /// `pending_counts` has, for each node, the number of predecessors that could not be sorted.
    [[noreturn]] void throw_cycle_error(std::span<const std::uint32_t> pending_counts) const;

    std::pmr::monotonic_buffer_resource arena_{std::pmr::new_delete_resource()};
    std::vector<GraphNode*> segments_;
    std::uint32_t node_count_ = 0;
    std::vector<std::string> names_;  ///< By node index, up to the last node that has a name.
    /// Whether some edge does not lead to a later node. Without such an edge there is no cycle.
    bool has_backward_edge_ = false;
    bool has_destructors_ = false;  ///< Whether any callable has a non-trivial destructor.
};

}  // namespace PTL::detail
