#include "graph/GraphTopology.hh"

#include <algorithm>
#include <format>
#include <stdexcept>

namespace PTL::detail {
namespace {

/// A cycle's error message names at most this many nodes.
constexpr std::size_t max_named_node_count = 20;

[[noreturn]] PTL_NOINLINE void throw_limit_error(const char* subject) {
    throw std::length_error(
        std::format("PTL: a Graph can have at most {} {}; move some nodes to a subgraph",
                    GraphNode::max_count, subject));
}

}  // namespace

GraphTopology::~GraphTopology() {
    if (!has_destructors_) return;
    for (std::size_t index = node_count_; index-- != 0;) {
        GraphNode& node = (*this)[index];
        if (node.vtable->destroy) node.vtable->destroy(node.get_callable());
    }
}

GraphNode& GraphTopology::add_node(std::string_view name, const NodeVTable& vtable, void* source,
                                   CallableConstructor construct) {
    if (node_count_ >= GraphNode::max_count) throw_limit_error("nodes");
    if (node_count_ == segments_.size() * nodes_per_segment) {
        segments_.push_back(
            std::pmr::polymorphic_allocator<GraphNode>(&arena_).allocate(nodes_per_segment));
    }
    // An empty name must overwrite a name that was left at this index by a call that threw.
    if (!name.empty() || names_.size() > node_count_) {
        names_.resize(node_count_ + 1);
        names_.back() = name;
    }
    GraphNode& node = *::new (&(*this)[node_count_]) GraphNode(vtable, node_count_, arena_);
    construct(node.get_callable(), source);
    has_destructors_ |= vtable.destroy != nullptr;
    ++node_count_;
    return node;
}

void GraphTopology::add_edge(GraphNode& from, GraphNode& to) {
    PTL_ASSERT(from.index < node_count_ && &(*this)[from.index] == &from &&
                   to.index < node_count_ && &(*this)[to.index] == &to,
               "both nodes belong to this graph");
    if (std::max(from.successor_count, to.predecessor_count) >= GraphNode::max_count)
        throw_limit_error("edges on each side of a node");
    from.add_successor(to, arena_);
    has_backward_edge_ |= from.index >= to.index;
}

std::string GraphTopology::get_label(const GraphNode& node) const {
    const std::string* const name = find_name(node);
    return name ? *name : "node " + std::to_string(node.index);
}

void GraphTopology::throw_if_cyclic() const {
    if (has_backward_edge_) sort_topologically();
}

std::vector<GraphNode*> GraphTopology::sort_topologically() const {
    std::vector<std::uint32_t> pending_counts(node_count_);
    std::vector<GraphNode*> sorted;
    sorted.reserve(node_count_);
    for (std::uint32_t index = 0; index < node_count_; ++index) {
        pending_counts[index] = (*this)[index].predecessor_count;
        if (pending_counts[index] == 0) sorted.push_back(&(*this)[index]);
    }
    for (std::size_t i = 0; i < sorted.size(); ++i) {
        for (GraphNode* successor : sorted[i]->get_successors()) {
            if (--pending_counts[successor->index] == 0) sorted.push_back(successor);
        }
    }
    if (sorted.size() != node_count_) throw_cycle_error(pending_counts);
    return sorted;
}

void GraphTopology::throw_cycle_error(std::span<const std::uint32_t> pending_counts) const {
    // Each unsorted node has an unsorted predecessor. Following those predecessors from any
    // unsorted node for `node_count_` steps therefore ends on a cycle.
    std::vector<std::uint32_t> predecessors(node_count_);
    std::uint32_t start_index = 0;
    for (std::uint32_t index = 0; index < node_count_; ++index) {
        if (pending_counts[index] == 0) continue;
        start_index = index;
        for (const GraphNode* successor : (*this)[index].get_successors())
            predecessors[successor->index] = index;
    }
    for (std::uint32_t step = 0; step < node_count_; ++step)
        start_index = predecessors[start_index];

    // The message lists the cycle in the direction of its edges, from its oldest node.
    std::vector<std::uint32_t> cycle{start_index};
    while (predecessors[cycle.back()] != start_index) cycle.push_back(predecessors[cycle.back()]);
    std::ranges::reverse(cycle);
    std::ranges::rotate(cycle, std::ranges::min_element(cycle));

    std::string path;
    for (std::size_t i = 0; i < std::min(cycle.size(), max_named_node_count); ++i)
        path += std::format("\"{}\" -> ", get_label((*this)[cycle[i]]));
    if (cycle.size() > max_named_node_count)
        path += std::format("{} more -> ", cycle.size() - max_named_node_count);
    throw std::invalid_argument(
        std::format("PTL: a Graph cannot run, because it has a cycle: {}\"{}\"; build the graph "
                    "without one of these edges",
                    path, get_label((*this)[cycle.front()])));
}

}  // namespace PTL::detail
