// See "Graph" in docs/architecture/algorithms.md.
#pragma once

#include "PTL/detail/os/Mutex.hh"
#include "graph/GraphImpl.hh"
#include "support/RetryingContainers.hh"
#include "tasks/MultiTaskFuture.hh"

#include <atomic>
#include <cstdint>
#include <memory>

namespace PTL::detail {

/// One run of a graph, scheduled by dependency counting. A step executes one node and decrements
/// the counters of its successors. It continues with the first that becomes ready (scheduler
/// bypass), and spawns the others. Skipped nodes are traversed too, so each run reaches all sinks.
///
/// Any thread may call the static functions, and the pool's workers run the steps. CPU nodes take
/// no lock. `gpu_dependencies_mutex_` protects `gpu_dependencies_`.
class GraphRun final : public MultiTaskFuture {
public:
    /// Creates a run of `graph`, and schedules it after the graph's previous run. `parent_run` is
    /// the run that has `graph` as a subgraph node, or null.
    static IntrusivePtr<GraphRun> start_run(GraphImpl& graph, Scheduler& scheduler,
                                            const GraphRun* parent_run = nullptr);

    /// Use `start_run`. The constructor is public only for `make_state`.
    GraphRun(GraphImpl& graph, Scheduler& scheduler, const GraphRun* parent_run);

    /// Cancels all runs of `graph` that have been started so far, and the runs nested in them.
    static void cancel_all_runs(GraphImpl& graph) noexcept;

    /// Returns whether the calling thread is inside a node of `graph` or of one of its subgraphs.
    static bool is_caller_inside(const GraphImpl& graph) noexcept;

    /// Keeps `graph` alive until this run is destroyed, for a `Graph` that cannot wait for the run.
    void take_graph_ownership(std::shared_ptr<GraphImpl> graph) noexcept {
        owned_graph_ = std::move(graph);
    }

private:
    void spawn_initial_steps(StepRunner& runner) noexcept override;
    void execute_step(StepRunner& runner, void* step) noexcept override;
    void finalize_run() noexcept override;

    // Each of the following four functions returns a node that has become ready and that the caller
    // must execute or spawn, or null.

    /// Executes or skips a CPU node.
    GraphNode* execute_node(StepRunner& runner, GraphNode& node) noexcept;
    /// Submits or skips a GPU node. It releases the GPU successors immediately, with the node's
    /// future as their dependency, and the CPU successors when that future is complete.
    GraphNode* submit_gpu_node(StepRunner& runner, GraphNode& node) noexcept
        PTL_EXCLUDES(gpu_dependencies_mutex_);
    /// Decrements the counter of each successor that satisfies `predicate`, and marks it as skipped
    /// unless `is_successful` is true.
    template <class Predicate>
    static GraphNode* release_successors(StepRunner& runner, GraphNode& node, bool is_successful,
                                         Predicate predicate) noexcept;
    /// Releases all successors of a CPU node, or completes its sink if it has none.
    static GraphNode* complete_node(StepRunner& runner, GraphNode& node,
                                    bool is_successful) noexcept;

    /// Calls a CPU node's callable, or starts its subgraph. Returns the future with which the node
    /// completes, or null if it is already complete.
    FutureStatePtr invoke_node(GraphNode& node);
    /// Calls `complete_node` when `future` is complete, without blocking.
    void complete_node_after(StepRunner& runner, GraphNode& node, FutureState& future) noexcept;
    /// Runs a repeatable graph, as one GPU work item.
    void launch_repeatable_graph(StepRunner& runner) noexcept;

    /// Returns whether this run, or a run that it is nested in, has been cancelled.
    bool is_cancelled() noexcept;
    /// Resets the counter of a ready node. Returns false if the node must be skipped, because a
    /// predecessor has failed or the run is cancelled.
    bool try_begin_node(GraphNode& node) noexcept;
    /// Returns true if `future`, which must be complete, has succeeded. Otherwise records its
    /// exception for this run, and returns false.
    bool collect_node_result(FutureState& future) noexcept;

    GraphImpl& graph_;
    const GraphRun* const parent_run_;
    /// A value of the process-wide cancellation count at which this run was not cancelled.
    std::atomic<std::uint64_t> checked_cancellation_count_;
    std::shared_ptr<GraphImpl> owned_graph_;
    /// Empty for a nested run, which the guard of the outermost run covers.
    GraphImpl::ModificationGuard modification_guard_;
    std::uint64_t run_number_ = 0;
    std::atomic<bool> has_cancelled_node_{false};

    Mutex gpu_dependencies_mutex_;
    /// For each GPU node that has not been submitted, the futures of its GPU predecessors.
    RetryingUnorderedMap<const GraphNode*, FutureStateVector> gpu_dependencies_
        PTL_GUARDED_BY(gpu_dependencies_mutex_);
};

}  // namespace PTL::detail
