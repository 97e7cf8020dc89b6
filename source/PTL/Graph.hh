/// \file
/// `Graph`: a reusable directed acyclic graph of CPU tasks and GPU work.
#pragma once

#include "PTL/Cancelled.hh"
#include "PTL/detail/graph/NodeVTable.hh"

#include <cstddef>
#include <memory>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>

namespace PTL::detail {
class GraphImpl;
struct GraphNode;
}  // namespace PTL::detail

namespace PTL {
inline namespace v4 {

/// A directed acyclic graph of tasks and their dependencies, built once and run many times.
///
/// \code
/// PTL::Graph graph;
/// auto load = graph.add("load", [&] { image = read(path); });
/// auto blur = graph.add("blur", [&] { blurred = smooth(image); });
/// load.precede(blur);
/// graph.run(pool).get();
/// \endcode
///
/// One thread at a time may modify a graph. Modifying it while it is running throws
/// `std::logic_error`. Any number of threads may call `run` and `cancel` concurrently.
class PTL_API Graph {
public:
    /// A handle to a node. It is valid as long as its graph exists, even if the graph is moved.
    class PTL_API Node {
    public:
        /// Creates a handle that refers to no node.
        Node() = default;

        /// Makes each of `successors` start only after this node is complete, and returns this
        /// node. Throws `std::invalid_argument` if a handle is empty or belongs to another graph.
        template <class... Nodes>
        Node precede(Nodes... successors) const {
            (add_edge(*this, successors), ...);
            return *this;
        }

        /// Makes this node start only after each of `predecessors` is complete, and returns this
        /// node. Throws `std::invalid_argument` if a handle is empty or belongs to another graph.
        template <class... Nodes>
        Node succeed(Nodes... predecessors) const {
            (add_edge(predecessors, *this), ...);
            return *this;
        }

    private:
        friend class Graph;

        Node(detail::GraphImpl* graph, detail::GraphNode* node) noexcept
            : graph_(graph), node_(node) {}
        static void add_edge(Node from, Node to);

        detail::GraphImpl* graph_ = nullptr;
        detail::GraphNode* node_ = nullptr;
    };

    /// The type of the tag `repeatable`.
    struct Repeatable {};
    /// The tag that selects the constructor of a repeatable graph.
    static constexpr Repeatable repeatable{};

    /// Creates an empty graph.
    Graph();

    /// Creates an empty repeatable graph, for GPU work that is identical in each run. It accepts
    /// only callables that take a `gpu::Context&`. It calls them once to capture a CUDA graph, and
    /// launches that in each run until it is modified.
    explicit Graph(Repeatable tag);

    /// Takes over the nodes and runs of `other`. Adding to, running or exporting `other` then
    /// throws `std::logic_error`.
    Graph(Graph&& other) noexcept;
    /// Takes over the nodes and runs of `other`, and waits for this graph's former runs.
    Graph& operator=(Graph&& other) noexcept;
    /// Waits until the graph's runs are complete.
    ~Graph();

    /// Adds a node that calls `fn` once in each run, and returns its handle. `name` appears in
    /// error messages, profiles and `to_graphviz`.
    ///
    /// | `fn` | The node |
    /// |---|---|
    /// | `fn()` | Is a task. If it returns a `Future`, it completes when that future does |
    /// | `fn(gpu::Context&)` | Is a GPU work item, as for `gpu::submit` |
    /// | `fn(const After&)` | Passes its argument to a GPU call, and returns that call's future |
    ///
    /// The last two are GPU nodes. A GPU node is called as soon as its GPU predecessors have been
    /// submitted, and the device preserves their order.
    template <class Fn, class = std::enable_if_t<!std::is_same_v<std::decay_t<Fn>, Graph>>>
    Node add(std::string_view name, Fn&& fn) {
        using Callable = std::decay_t<Fn>;
        auto factory = [&]() -> Callable { return std::forward<Fn>(fn); };
        const auto construct = [](void* storage, void* source) {
            ::new (storage) Callable((*static_cast<decltype(factory)*>(source))());
        };
        return add_node(name, detail::node_vtable<Callable>, &factory, construct);
    }

    /// Adds a node that runs `subgraph`, and returns its handle. The node refers to `subgraph`, so
    /// it sees later modifications, and it keeps the subgraph's nodes alive. Throws
    /// `std::invalid_argument` if `subgraph` is this graph or contains it.
    Node add(std::string_view name, const Graph& subgraph);

    /// Adds an unnamed node for `work`, which is a callable or a `Graph`, and returns its handle.
    template <class Work>
    Node add(Work&& work) {
        return add({}, std::forward<Work>(work));
    }

    /// Returns the number of nodes. A subgraph counts as one node.
    std::size_t size() const noexcept;

    /// Runs each node once on `pool`, after its predecessors, and returns the future of that run.
    /// If the graph is already running, this run starts after the earlier ones.
    ///
    /// If a node throws, all nodes that depend on it are skipped, and the future holds the
    /// exception. Throws `std::invalid_argument`, naming the nodes, if the graph has a cycle, and
    /// `std::logic_error` if the caller is one of the graph's own nodes.
    Future<void> run(ThreadPool& pool) const;
    /// Runs the graph on the calling worker's pool, or on the default pool if the caller is not a
    /// worker.
    Future<void> run() const;

    /// Skips the nodes that have not started, in all runs that have been requested so far. A run
    /// that skips a node completes with `Cancelled`. Later runs are not affected.
    void cancel() const noexcept;

    /// Returns the graph and its subgraphs in Graphviz's DOT language.
    std::string to_graphviz() const;

private:
    Node add_node(std::string_view name, const detail::NodeVTable& vtable, void* source,
                  detail::CallableConstructor construct);
    /// Throws `std::logic_error` if this graph has been moved from.
    detail::GraphImpl& get_impl() const;

    std::shared_ptr<detail::GraphImpl> impl_;
};

}  // namespace v4
}  // namespace PTL
