#include "PTL/Graph.hh"

#include "graph/GraphImpl.hh"
#include "graph/GraphRun.hh"
#include "graph/Graphviz.hh"

#include <format>
#include <stdexcept>

namespace PTL {
namespace {

Future<void> run_graph(detail::GraphImpl& graph, detail::Scheduler& scheduler) {
    if (detail::GraphRun::is_caller_inside(graph)) {
        throw std::logic_error(
            "PTL: a node cannot run its own Graph, because the current run must complete first; "
            "call run() from a continuation of the current run's future");
    }
    return detail::FutureAccess::make_future<void>(detail::GraphRun::start_run(graph, scheduler));
}

}  // namespace

inline namespace v4 {

void Graph::Node::add_edge(Node from, Node to) {
    if (!from.graph_ || !to.graph_) {
        throw std::invalid_argument(
            "PTL: an edge needs two nodes, but one Graph::Node is default-constructed; use the "
            "handles that Graph::add returns");
    }
    if (from.graph_ != to.graph_) {
        throw std::invalid_argument(
            std::format("PTL: \"{}\" cannot precede \"{}\", which is in another Graph; add one "
                        "graph to the other as a node",
                        from.graph_->get_topology().get_label(*from.node_),
                        to.graph_->get_topology().get_label(*to.node_)));
    }
    from.graph_->add_edge(*from.node_, *to.node_);
}

Graph::Graph() : impl_(std::make_shared<detail::GraphImpl>(/*is_repeatable=*/false)) {}

Graph::Graph(Repeatable /*tag*/)
    : impl_(std::make_shared<detail::GraphImpl>(/*is_repeatable=*/true)) {}

Graph::Graph(Graph&& other) noexcept = default;

Graph& Graph::operator=(Graph&& other) noexcept {
    Graph replaced(std::move(other));
    impl_.swap(replaced.impl_);
    return *this;
}

Graph::~Graph() {
    if (!impl_) return;
    detail::GraphImpl::RunQueue& queue = impl_->get_run_queue();
    detail::UniqueLock lock(queue.mutex);
    const detail::FutureStatePtr last_run = queue.last_run;
    lock.unlock();
    if (!last_run) return;
    if (last_run->is_from_parent_process() || detail::GraphRun::is_caller_inside(*impl_) ||
        detail::is_exiting_from_task()) {
        // A wait might never return. Nodes may still be running, so the run keeps them alive.
        static_cast<detail::GraphRun&>(*last_run).take_graph_ownership(std::move(impl_));
    } else {
        last_run->wait_noexcept();
    }
}

Graph::Node Graph::add(std::string_view name, const Graph& subgraph) {
    subgraph.get_impl();  // Throws if `subgraph` has been moved from.
    return {impl_.get(), &get_impl().add_subgraph(name, subgraph.impl_)};
}

std::size_t Graph::size() const noexcept {
    return impl_ ? impl_->get_topology().size() : 0;
}

Future<void> Graph::run(ThreadPool& pool) const {
    return run_graph(get_impl(), *detail::get_pool_scheduler(&pool));
}

Future<void> Graph::run() const {
    return run_graph(get_impl(), detail::get_current_scheduler());
}

void Graph::cancel() const noexcept {
    if (impl_) detail::GraphRun::cancel_all_runs(*impl_);
}

std::string Graph::to_graphviz() const {
    return detail::format_graphviz(get_impl());
}

Graph::Node Graph::add_node(std::string_view name, const detail::NodeVTable& vtable, void* source,
                            detail::CallableConstructor construct) {
    return {impl_.get(), &get_impl().add_node(name, vtable, source, construct)};
}

detail::GraphImpl& Graph::get_impl() const {
    if (!impl_) {
        throw std::logic_error(
            "PTL: this Graph has been moved from; assign another Graph to it before using it");
    }
    return *impl_;
}

}  // namespace v4
}  // namespace PTL
