// See "Graph" in docs/architecture/algorithms.md.
#pragma once

#include "PTL/detail/os/Assert.hh"
#include "PTL/detail/os/Mutex.hh"
#include "graph/GraphTopology.hh"

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string_view>
#include <vector>

namespace PTL::detail {

/// The state behind a `Graph`: its topology, the data that is cached for its runs, and the queue of
/// those runs. The `Graph` shares it with each graph that contains it as a subgraph.
///
/// One thread at a time calls the `add_` functions, which throw while a `ModificationGuard` exists.
/// Any number of threads may start runs concurrently:
/// - `prepare_mutex_` makes one of them validate the graph and compute its roots and sink count.
/// - `capture_mutex_` makes one of them capture a repeatable graph.
/// - `RunQueue::mutex` orders the runs.
/// No thread holds two of these locks.
class GraphImpl {
public:
    /// The callable of a node that runs another graph.
    using Subgraph = std::shared_ptr<GraphImpl>;
    class ModificationGuard;

    /// The graph's runs. They are serialized, because they share the nodes' counters: each run
    /// depends on the previous one.
    struct RunQueue {
        Mutex mutex;
        FutureStatePtr last_run PTL_GUARDED_BY(mutex);  ///< Null if all runs are complete.
        /// The number of the latest run. The first run has number 1.
        std::uint64_t run_count PTL_GUARDED_BY(mutex) = 0;
        /// The runs up to this number are cancelled. It is written under `mutex`.
        std::atomic<std::uint64_t> last_cancelled_run_number{0};
    };

    explicit GraphImpl(bool is_repeatable) noexcept : is_repeatable_(is_repeatable) {}

    /// Adds a node, as `GraphTopology::add_node` does. Throws `std::invalid_argument` if the graph
    /// is repeatable and the callable cannot be captured.
    GraphNode& add_node(std::string_view name, const NodeVTable& vtable, void* source,
                        CallableConstructor construct);
    /// Adds a node that runs `subgraph`. Throws `std::invalid_argument` if that is or contains this
    /// graph.
    GraphNode& add_subgraph(std::string_view name, Subgraph subgraph);
    void add_edge(GraphNode& from, GraphNode& to);

    const GraphTopology& get_topology() const noexcept { return topology_; }
    bool is_repeatable() const noexcept { return is_repeatable_; }
    RunQueue& get_run_queue() noexcept { return run_queue_; }

    /// Returns the graph that `node` runs, or null if it is not a subgraph node.
    static GraphImpl* find_subgraph(GraphNode& node) noexcept;
    std::span<GraphNode* const> get_subgraph_nodes() const noexcept { return subgraph_nodes_; }
    /// Returns this graph, followed by each graph that it contains at any depth, without
    /// duplicates.
    std::vector<GraphImpl*> list_with_subgraphs();

    // The following three functions require a `ModificationGuard`.

    /// Returns the nodes that have no predecessor.
    std::span<GraphNode* const> get_roots() const noexcept {
        PTL_ASSERT(guard_count_.load() != 0);
        return roots_;
    }
    /// Returns the number of sinks of a run: the nodes without successors, and all GPU nodes, whose
    /// completion may be processed after that of their successors.
    std::size_t get_sink_count() const noexcept {
        PTL_ASSERT(guard_count_.load() != 0);
        return sink_count_;
    }
    /// Launches a repeatable graph after `dependencies`, and returns the future of its GPU work.
    /// The first call after a modification captures the graph.
    FutureStatePtr replay_capture(std::string_view name, const After& dependencies)
        PTL_EXCLUDES(capture_mutex_);

private:
    /// Throws `std::logic_error` if the graph is running, and otherwise invalidates the cached
    /// data. It takes no lock, because no other thread may use a graph during a modification.
    void begin_modification() PTL_NO_THREAD_SAFETY_ANALYSIS;
    /// Validates the graph and computes `roots_` and `sink_count_`, unless they are up to date.
    void prepare_for_run() PTL_EXCLUDES(prepare_mutex_);
    std::unique_ptr<CapturedGraph> capture_nodes() const;

    const bool is_repeatable_;
    GraphTopology topology_;
    std::vector<GraphNode*> subgraph_nodes_;
    std::atomic<bool> is_subgraph_{false};  ///< Whether it has ever been added to another graph.

    std::atomic<std::size_t> guard_count_{0};
    Mutex prepare_mutex_;
    bool is_prepared_ PTL_GUARDED_BY(prepare_mutex_) = false;
    // These two are written under `prepare_mutex_`, and are constant while `is_prepared_` is set.
    std::vector<GraphNode*> roots_;
    std::size_t sink_count_ = 0;
    Mutex capture_mutex_;
    std::unique_ptr<CapturedGraph> captured_graph_ PTL_GUARDED_BY(capture_mutex_);

    RunQueue run_queue_;
};

/// Prepares a graph and all its subgraphs for a run, and makes their modification throw for as long
/// as the guard exists.
class GraphImpl::ModificationGuard {
public:
    /// Creates a guard that protects no graph.
    ModificationGuard() = default;
    /// Throws `std::invalid_argument` if `graph` or one of its subgraphs has a cycle.
    explicit ModificationGuard(GraphImpl& graph);

private:
    struct GuardReleaser {
        void operator()(GraphImpl* graph) const noexcept { --graph->guard_count_; }
    };

    std::vector<std::unique_ptr<GraphImpl, GuardReleaser>> guarded_graphs_;
};

}  // namespace PTL::detail
