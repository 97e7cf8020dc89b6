#include "graph/GraphRun.hh"

#include "PTL/Cancelled.hh"
#include "PTL/ProfileRange.hh"
#include "PTL/detail/os/ForkGeneration.hh"
#include "os/CpuHints.hh"
#include "scheduler/Scheduler.hh"
#include "tasks/wait/Wait.hh"

#include <algorithm>
#include <functional>
#include <ranges>

namespace PTL::detail {
namespace {

/// A worker whose nodes take at least this long publishes each ready node to thieves before it runs
/// the next. Benchmark rows: wavefronts of tiny nodes, and of nodes of 1 µs.
constexpr StepDurationEstimator::Duration min_parallel_node_duration{300};

/// The number of `Graph::cancel` calls in the process. While it is unchanged, a node does not need
/// to check its run and the runs that it is nested in.
alignas(cache_line_bytes) std::atomic<std::uint64_t> cancellation_count{0};

}  // namespace

IntrusivePtr<GraphRun> GraphRun::start_run(GraphImpl& graph, Scheduler& scheduler,
                                           const GraphRun* parent_run) {
    scheduler.throw_if_from_parent_process();
    auto run = make_state<GraphRun>(graph, scheduler, parent_run);
    GraphImpl::RunQueue& queue = graph.get_run_queue();
    UniqueLock lock(queue.mutex);
    // A run that a forked child has inherited never completes there.
    if (queue.last_run && queue.last_run->is_from_parent_process())
        throw_created_before_fork("Graph");
    run->run_number_ = ++queue.run_count;
    FutureStatePtr previous_run = std::exchange(queue.last_run, run);
    lock.unlock();
    run->launch_run(std::move(previous_run));
    return run;
}

GraphRun::GraphRun(GraphImpl& graph, Scheduler& scheduler, const GraphRun* parent_run)
    : MultiTaskFuture(scheduler, {.origin = "a node of a graph",
                                  .min_parallel_duration = min_parallel_node_duration,
                                  .throttles_short_steps = false}),
      graph_(graph),
      parent_run_(parent_run),
      checked_cancellation_count_(
          (parent_run ? parent_run->checked_cancellation_count_ : cancellation_count).load()),
      modification_guard_(parent_run ? GraphImpl::ModificationGuard()
                                     : GraphImpl::ModificationGuard(graph)) {}

void GraphRun::cancel_all_runs(GraphImpl& graph) noexcept {
    GraphImpl::RunQueue& queue = graph.get_run_queue();
    const LockGuard lock(queue.mutex);
    queue.last_cancelled_run_number.store(queue.run_count);
    ++cancellation_count;
}

bool GraphRun::is_caller_inside(const GraphImpl& graph) noexcept {
    bool is_inside = false;
    for_each_ancestor(thread_context.frame, nullptr, [&](const TaskFrame& frame) {
        if (frame.get_scope().is_group()) return;
        const auto* run =
            dynamic_cast<const GraphRun*>(static_cast<const FutureState*>(&frame.get_scope()));
        for (; run; run = run->parent_run_) is_inside |= &run->graph_ == &graph;
    });
    return is_inside;
}

PTL_INLINE bool GraphRun::is_cancelled() noexcept {
    const std::uint64_t count = cancellation_count.load();
    if (PTL_LIKELY(count == checked_cancellation_count_.load())) return false;
    for (const GraphRun* run = this; run; run = run->parent_run_) {
        if (run->graph_.get_run_queue().last_cancelled_run_number.load() >= run->run_number_)
            return true;
    }
    checked_cancellation_count_.store(count);
    return false;
}

void GraphRun::spawn_initial_steps(StepRunner& runner) noexcept {
    if (graph_.is_repeatable()) return launch_repeatable_graph(runner);
    add_sinks(graph_.get_sink_count());
    // A worker runs its newest step first, so this starts with the root that was added first.
    for (GraphNode* root : graph_.get_roots() | std::views::reverse) runner.spawn_step(root);
}

void GraphRun::execute_step(StepRunner& runner, void* step) noexcept {
    for (auto* node = static_cast<GraphNode*>(step); node;) {
        node = PTL_UNLIKELY(node->is_gpu_node()) ? submit_gpu_node(runner, *node)
                                                 : execute_node(runner, *node);
    }
}

void GraphRun::finalize_run() noexcept {
    if (has_cancelled_node_.load()) record_exception(create_exception_ptr<Cancelled>());
    modification_guard_ = {};
    GraphImpl::RunQueue& queue = graph_.get_run_queue();
    const LockGuard lock(queue.mutex);
    if (queue.last_run.get() == this) queue.last_run = {};
}

template <class Predicate>
PTL_INLINE GraphNode* GraphRun::release_successors(StepRunner& runner, GraphNode& node,
                                                   bool is_successful,
                                                   Predicate predicate) noexcept {
    GraphNode* next_node = nullptr;
    // After the last decrement, other threads may complete the run and destroy the graph. The loop
    // keeps its bounds in locals, so it does not read `node` after that.
    for (GraphNode* successor : node.get_successors()) {
        if (!predicate(*successor)) continue;
        if (PTL_UNLIKELY(!is_successful))
            successor->pending_predecessors.set_flags(GraphNode::skip_flag);
        if (!successor->pending_predecessors.arrive()) continue;
        if (next_node) {
            runner.spawn_step(successor);
        } else {
            next_node = successor;
        }
    }
    return next_node;
}

PTL_INLINE GraphNode* GraphRun::complete_node(StepRunner& runner, GraphNode& node,
                                              bool is_successful) noexcept {
    if (node.successor_count == 0) runner.complete_sink();
    return release_successors(runner, node, is_successful,
                              [](const GraphNode& /*successor*/) { return true; });
}

PTL_INLINE bool GraphRun::try_begin_node(GraphNode& node) noexcept {
    if (PTL_UNLIKELY(!node.reset_for_next_run())) return false;
    if (PTL_LIKELY(!is_cancelled())) return true;
    // The load avoids writing a shared cache line for each skipped node.
    if (!has_cancelled_node_.load()) has_cancelled_node_.store(true);
    return false;
}

PTL_INLINE FutureStatePtr GraphRun::invoke_node(GraphNode& node) {
    if (PTL_UNLIKELY(!node.vtable->run))
        return start_run(*GraphImpl::find_subgraph(node), get_scheduler(), this);
    const std::string* const name = graph_.get_topology().find_name(node);
    if (!name) return node.vtable->run(node.get_callable());
    const ProfileRange range(*name);
    return node.vtable->run(node.get_callable());
}

PTL_INLINE GraphNode* GraphRun::execute_node(StepRunner& runner, GraphNode& node) noexcept {
    for (const GraphNode* successor : node.get_successors()) os::prefetch_for_write(successor);
    bool is_successful = try_begin_node(node);
    try {
        const FutureStatePtr future =
            is_successful ? runner.invoke_user_code([&] { return invoke_node(node); })
                          : FutureStatePtr();
        if (future) {
            complete_node_after(runner, node, *future);
            return nullptr;
        }
    } catch (...) {
        record_exception(std::current_exception());
        is_successful = false;
    }
    return complete_node(runner, node, is_successful);
}

void GraphRun::complete_node_after(StepRunner& runner, GraphNode& node,
                                   FutureState& future) noexcept {
    auto continuation = [this, &node,
                         state = FutureStatePtr(&future)](StepRunner& resuming_runner) {
        const bool is_successful = collect_node_result(*state);
        if (GraphNode* const next_node = complete_node(resuming_runner, node, is_successful))
            resuming_runner.spawn_step(next_node);
    };
    resume_step_after(runner, future, std::move(continuation));
}

PTL_NOINLINE GraphNode* GraphRun::submit_gpu_node(StepRunner& runner, GraphNode& node) noexcept {
    UniqueLock lock(gpu_dependencies_mutex_);
    auto entry = gpu_dependencies_.extract(&node);
    lock.unlock();
    const After dependencies(entry ? std::move(entry.mapped()) : FutureStateVector());

    FutureStatePtr future;  // It stays null if the node is skipped or throws.
    try {
        const auto launch = [&] {
            return node.vtable->launch(node.get_callable(), graph_.get_topology().get_label(node),
                                       dependencies);
        };
        if (try_begin_node(node)) future = runner.invoke_user_code(launch);
    } catch (...) {
        record_exception(std::current_exception());
    }

    FutureStateVector awaited = dependencies.get_states();
    if (future) {
        future->mark_exception_shared();
        awaited.push_back(future);
    }
    lock.lock();
    for (const GraphNode* successor : node.get_successors()) {
        if (future && successor->is_gpu_node()) gpu_dependencies_[successor].push_back(future);
    }
    lock.unlock();

    GraphNode* const next_node = release_successors(runner, node, static_cast<bool>(future),
                                                    std::mem_fn(&GraphNode::is_gpu_node));
    auto release_cpu_successors = [this, &node, dependencies, future](StepRunner& resuming_runner) {
        const bool have_dependencies_succeeded = std::ranges::all_of(
            dependencies.get_states(),
            [](const FutureStatePtr& dependency) { return dependency->has_succeeded(); });
        // After a failed dependency, `future` only repeats an exception that its own node records.
        if (future && !have_dependencies_succeeded) future->mark_exception_observed();
        const bool is_successful =
            future && have_dependencies_succeeded && collect_node_result(*future);
        resuming_runner.complete_sink();
        const auto is_cpu_node = [](const GraphNode& successor) {
            return !successor.is_gpu_node();
        };
        if (GraphNode* const ready_node =
                release_successors(resuming_runner, node, is_successful, is_cpu_node))
            resuming_runner.spawn_step(ready_node);
    };
    resume_step_after(runner, std::move(awaited), std::move(release_cpu_successors));
    return next_node;
}

void GraphRun::launch_repeatable_graph(StepRunner& runner) noexcept {
    if (is_cancelled()) return has_cancelled_node_.store(true);
    try {
        FutureStatePtr launch = graph_.replay_capture("graph", {});
        add_sinks(1);
        FutureState& future = *launch;
        auto continuation = [this, state = std::move(launch)](StepRunner& resuming_runner) {
            collect_node_result(*state);
            resuming_runner.complete_sink();
        };
        resume_step_after(runner, future, std::move(continuation));
    } catch (...) {
        record_exception(std::current_exception());
    }
}

bool GraphRun::collect_node_result(FutureState& future) noexcept {
    PTL_ASSERT(future.is_ready());
    std::exception_ptr exception = future.take_exception();
    if (!exception) return true;
    record_exception(std::move(exception));
    return false;
}

}  // namespace PTL::detail
