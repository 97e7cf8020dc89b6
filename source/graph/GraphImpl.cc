#include "graph/GraphImpl.hh"

#include "PTL/Async.hh"

#include <algorithm>
#include <format>
#include <stdexcept>
#include <unordered_set>

namespace PTL::detail {
namespace {

using Subgraph = GraphImpl::Subgraph;

void construct_subgraph(void* storage, void* source) {
    ::new (storage) Subgraph(std::move(*static_cast<Subgraph*>(source)));
}

void destroy_subgraph(void* subgraph) noexcept {
    std::destroy_at(static_cast<Subgraph*>(subgraph));
}

FutureStatePtr launch_subgraph(void* subgraph, std::string_view name, const After& dependencies) {
    return (*static_cast<Subgraph*>(subgraph))->replay_capture(name, dependencies);
}

constexpr NodeVTable make_subgraph_vtable(decltype(NodeVTable::launch) launch) noexcept {
    return {.run = nullptr,
            .launch = launch,
            .capture_vtable = nullptr,
            .size_bytes = sizeof(Subgraph),
            .alignment = alignof(Subgraph),
            .destroy = destroy_subgraph};
}

/// An ordinary subgraph has no function to call: `GraphRun` starts a nested run for it.
constexpr NodeVTable subgraph_vtable = make_subgraph_vtable(nullptr);
/// A repeatable subgraph is one GPU node.
constexpr NodeVTable repeatable_subgraph_vtable = make_subgraph_vtable(launch_subgraph);

std::string describe_new_node(std::string_view name) {
    return name.empty() ? "this node" : std::format("node \"{}\"", name);
}

}  // namespace

GraphNode& GraphImpl::add_node(std::string_view name, const NodeVTable& vtable, void* source,
                               CallableConstructor construct) {
    if (PTL_UNLIKELY(is_repeatable_ && !vtable.capture_vtable)) {
        throw std::invalid_argument(
            std::format("PTL: a repeatable Graph accepts only callables that take a gpu::Context&, "
                        "and {} is not one; add the node and this graph to an ordinary Graph",
                        describe_new_node(name)));
    }
    begin_modification();
    return topology_.add_node(name, vtable, source, construct);
}

GraphNode& GraphImpl::add_subgraph(std::string_view name, Subgraph subgraph) {
    // Another graph can contain this one only if this one has been added as a subgraph.
    if ((is_subgraph_.load() || subgraph.get() == this) &&
        std::ranges::contains(subgraph->list_with_subgraphs(), this)) {
        throw std::invalid_argument(
            std::format("PTL: {} would create a cycle, because its subgraph is or contains the "
                        "Graph that it is added to; a Graph cannot contain itself",
                        describe_new_node(name)));
    }
    begin_modification();
    subgraph->is_subgraph_.store(true);
    const NodeVTable& vtable =
        subgraph->is_repeatable_ ? repeatable_subgraph_vtable : subgraph_vtable;
    // The entry is allocated first, so that nothing can throw after the node has been added.
    subgraph_nodes_.push_back(nullptr);
    try {
        subgraph_nodes_.back() = &add_node(name, vtable, &subgraph, construct_subgraph);
    } catch (...) {
        subgraph_nodes_.pop_back();
        throw;
    }
    return *subgraph_nodes_.back();
}

void GraphImpl::add_edge(GraphNode& from, GraphNode& to) {
    begin_modification();
    topology_.add_edge(from, to);
}

GraphImpl* GraphImpl::find_subgraph(GraphNode& node) noexcept {
    if (node.vtable != &subgraph_vtable && node.vtable != &repeatable_subgraph_vtable)
        return nullptr;
    return static_cast<Subgraph*>(node.get_callable())->get();
}

std::vector<GraphImpl*> GraphImpl::list_with_subgraphs() {
    std::vector<GraphImpl*> graphs{this};
    std::unordered_set<const GraphImpl*> visited;
    for (std::size_t i = 0; i < graphs.size(); ++i) {
        for (GraphNode* node : graphs[i]->subgraph_nodes_) {
            GraphImpl* const subgraph = find_subgraph(*node);
            if (visited.insert(subgraph).second) graphs.push_back(subgraph);
        }
    }
    return graphs;
}

FutureStatePtr GraphImpl::replay_capture(std::string_view name, const After& dependencies) {
    PTL_ASSERT(is_repeatable_ && guard_count_.load() != 0);
    // An empty graph has no node through which to reach the GPU module.
    if (topology_.size() == 0) return FutureAccess::take_state(async(dependencies, [] {}));
    UniqueLock lock(capture_mutex_);
    if (!captured_graph_) captured_graph_ = capture_nodes();
    CapturedGraph& captured_graph = *captured_graph_;
    lock.unlock();
    return captured_graph.replay(name, dependencies);
}

std::unique_ptr<CapturedGraph> GraphImpl::capture_nodes() const {
    std::vector<CapturedGraph::CaptureNode> nodes;
    std::vector<std::vector<std::size_t>> predecessor_indices(topology_.size());
    for (GraphNode* node : topology_.sort_topologically()) {
        for (const GraphNode* successor : node->get_successors())
            predecessor_indices[successor->index].push_back(nodes.size());
        nodes.push_back({.name = topology_.get_label(*node),
                         .callable = node->get_callable(),
                         .vtable = node->vtable->capture_vtable,
                         .predecessor_indices = std::move(predecessor_indices[node->index])});
    }
    return nodes.front().vtable->capture(nodes);
}

void GraphImpl::begin_modification() {
    if (guard_count_.load() != 0) {
        throw std::logic_error(
            "PTL: a Graph cannot be modified while it is running, or while a Graph that contains "
            "it is running; wait for the run's future first");
    }
    if (!is_prepared_) return;
    is_prepared_ = false;
    captured_graph_.reset();
}

void GraphImpl::prepare_for_run() {
    const LockGuard lock(prepare_mutex_);
    if (is_prepared_) return;
    topology_.throw_if_cyclic();
    roots_.clear();
    sink_count_ = 0;
    for (std::uint32_t index = 0; index < topology_.size(); ++index) {
        GraphNode& node = topology_[index];
        if (node.predecessor_count == 0) roots_.push_back(&node);
        if (node.successor_count == 0 || node.is_gpu_node()) ++sink_count_;
    }
    is_prepared_ = true;
}

GraphImpl::ModificationGuard::ModificationGuard(GraphImpl& graph) {
    const std::vector<GraphImpl*> graphs = graph.list_with_subgraphs();
    guarded_graphs_.reserve(graphs.size());
    for (GraphImpl* guarded_graph : graphs) {
        ++guarded_graph->guard_count_;
        guarded_graphs_.emplace_back(guarded_graph);
        guarded_graph->prepare_for_run();
    }
}

}  // namespace PTL::detail
