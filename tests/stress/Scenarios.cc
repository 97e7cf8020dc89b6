// The scenarios of the random programs. Each runs every child of a node exactly once.
//
// Under fault injection, a scenario may exit by an exception while some of its tasks are still
// running. A task that can outlive its scenario therefore captures the `ProgramNodePtr` by value.

#include "tests/gpu/support/GpuTest.hh"
#include "tests/stress/Program.hh"

#include <array>
#include <functional>
#include <memory>
#include <optional>
#include <vector>

namespace test::stress {
namespace {

using PTL::Future;
using PTL::TaskGroup;

struct InjectedError {};

auto make_child_task(const ProgramNodePtr& node, std::size_t child_index) {
    return [node, child_index] { node->run_child(child_index); };
}

Future<void> start_child(const ProgramNodePtr& node, std::size_t child_index) {
    return PTL::async(node->pool, make_child_task(node, child_index));
}

/// Returns a function that runs a child, except that for one child it throws `InjectedError`.
auto make_throwing_body(const ProgramNodePtr& node) {
    return [&node = *node](std::size_t child_index) {
        if (child_index == node.get_random(node.get_child_count())) throw InjectedError();
        node.run_child(child_index);
    };
}

/// Expects `operation` to throw `InjectedError`, and then runs the children that it has skipped.
template <class Operation>
void expect_error_and_recover(const ProgramNodePtr& node, Operation operation) {
    try {
        operation();
        ADD_FAILURE() << "the injected exception did not reach the caller";
    } catch (const InjectedError&) {
        node->run_skipped_children();
    }
}

void run_group_concurrently_with_caller(const ProgramNodePtr& node) {
    TaskGroup<void> group(&node->pool);
    for (std::size_t i = 1; i < node->get_child_count(); ++i)
        group.exec([&node = *node, i] { node.run_child(i); });
    node->run_child(0);
    group.join();
}

void run_group_with_results(const ProgramNodePtr& node) {
    std::size_t next_index = 0;
    TaskGroup<void, std::uint64_t> group(
        [&](std::uint64_t value) { node->record_value(next_index++, value); }, &node->pool);
    for (std::size_t i = 0; i < node->get_child_count(); ++i)
        group.exec([node, i] { return node->compute_child(i); });
    group.join();
}

/// Each task adds two more to its own group, and some tasks wait for that group.
void run_shared_group(const ProgramNodePtr& node) {
    std::function<void(std::size_t)> run_subtree;
    const auto group = std::make_unique<TaskGroup<void>>(&node->pool);
    run_subtree = [&, &shared_group = *group](std::size_t child_index) {
        for (const std::size_t next_index : {(2 * child_index) + 1, (2 * child_index) + 2}) {
            if (next_index < node->get_child_count())
                shared_group.exec(std::ref(run_subtree), next_index);
        }
        node->run_child(child_index);
        if (node->get_random(4, child_index) == 0) shared_group.wait();
    };
    group->exec(std::ref(run_subtree), std::size_t{0});
    group->join();
}

void run_interleaved_groups(const ProgramNodePtr& node) {
    std::array<TaskGroup<void>, 2> groups{&node->pool, &node->pool};
    for (std::size_t i = 0; i < node->get_child_count(); ++i)
        groups.at(node->get_random(2, i)).exec(make_child_task(node, i));
    for (TaskGroup<void>& group : groups) group.join();
}

void run_tasks_that_return_futures(const ProgramNodePtr& node) {
    TaskGroup<void> group(&node->pool);
    for (std::size_t i = 0; i < node->get_child_count(); ++i) group.exec(start_child, node, i);
    group.join();
}

void run_futures(const ProgramNodePtr& node) {
    std::vector<Future<void>> futures;
    while (futures.size() < node->get_child_count())
        futures.push_back(start_child(node, futures.size()));
    const std::chrono::microseconds timeout(node->get_random(200));
    futures[node->get_random(futures.size())].wait_for(timeout);
    if (node->get_random(2) == 0) return PTL::when_all(std::move(futures)).get();
    for (Future<void>& future : futures) future.get();
}

void run_continuations(const ProgramNodePtr& node) {
    PTL::Promise<void> promise;
    Future<void> last = promise.get_future();
    for (std::size_t i = 0; i < node->get_child_count(); ++i) {
        last = node->get_random(2, i) == 0
                   ? last.then(node->pool, make_child_task(node, i))
                   : last.then(node->pool, [node, i] { return start_child(node, i); });
    }
    promise.set_value();
    last.get();
}

/// Each task depends on two earlier ones, which may already be running or complete.
void run_dynamic_graph(const ProgramNodePtr& node) {
    std::vector<Future<void>> futures;
    futures.push_back(start_child(node, 0));
    for (std::size_t i = 1; i < node->get_child_count(); ++i) {
        futures.push_back(PTL::async(
            node->pool, PTL::after(futures[node->get_random(i)], futures[node->get_random(i, 1)]),
            make_child_task(node, i)));
    }
    PTL::when_all(std::move(futures)).get();
}

void run_on_secondary_pool(const ProgramNodePtr& node) {
    const ProgramContext& context = node->context;
    const ProgramContext& target = context.secondary_context ? *context.secondary_context : context;
    TaskGroup<void> group(node->get_random(2) == 0 ? target.pool : &node->pool);
    for (std::size_t i = 0; i < node->get_child_count(); ++i) {
        group.exec([&, i] {
            return PTL::async(*target.pool, [node, &target, i] {
                node->record_value(i, node->compute_child(i, target));
            });
        });
    }
    group.join();
}

/// Runs the even and the odd children in two concurrent loops.
void run_loops(const ProgramNodePtr& node) {
    const auto make_loop = [&](std::size_t first_index) {
        return [&, first_index] {
            PTL::parallel_for(node->pool, first_index, node->get_child_count(), 2,
                              [&](std::size_t i) { node->run_child(i); });
        };
    };
    PTL::parallel_invoke(node->pool, make_loop(0), make_loop(1));
}

void run_reduce_sort_and_scan(const ProgramNodePtr& node) {
    using Values = std::vector<std::uint64_t>;
    const auto concatenate = [](Values left, const Values& right) {
        left.insert(left.end(), right.begin(), right.end());
        return left;
    };
    const Values values = PTL::parallel_reduce(
        node->pool, 0, node->get_child_count(), Values(),
        [&](std::size_t i) { return Values{node->compute_child(i)}; }, concatenate);
    for (std::size_t i = 0; i < values.size(); ++i) node->record_value(i, values[i]);

    // 7919 is prime, so the keys are a permutation of their indices.
    Values keys(node->get_random(8) == 0 ? 9000 : 50);
    for (std::size_t i = 0; i < keys.size(); ++i) keys[i] = i * 7919 % keys.size();
    PTL::parallel_sort(node->pool, keys.begin(), keys.end());
    PTL::parallel_inclusive_scan(node->pool, keys.begin(), keys.end(), keys.begin());
    for (std::size_t i = 0; i < keys.size(); i += 49) ASSERT_EQ(keys[i], i * (i + 1) / 2);
}

/// Calls `body` for each child index, in a graph of subgraphs, asynchronous nodes and plain nodes.
template <class Body>
void run_as_graph(const ProgramNodePtr& node, Body body) {
    PTL::Graph graph;
    std::vector<PTL::Graph::Node> graph_nodes;
    for (std::size_t i = 0; i < node->get_child_count(); ++i) {
        const auto task = [body, i] { body(i); };
        const std::size_t node_kind = node->get_random(5, i);
        if (node_kind == 0) {
            PTL::Graph subgraph;
            subgraph.add(task);
            graph_nodes.push_back(graph.add(subgraph));
        } else if (node_kind == 1) {
            graph_nodes.push_back(graph.add([&, task] { return PTL::async(node->pool, task); }));
        } else {
            graph_nodes.push_back(graph.add(task));
        }
        if (i > 1) {
            graph_nodes[i].succeed(graph_nodes[node->get_random(i)],
                                   graph_nodes[node->get_random(i, 1)]);
        }
    }
    graph.run(node->pool).get();
}

/// Calls `body` for each child index in an asynchronous pipeline stage, and checks the output
/// order.
template <class Body>
void run_as_pipeline(const ProgramNodePtr& node, Body body) {
    std::size_t input_count = 0;
    std::size_t output_count = 0;
    const auto read_next_index = [&] {
        return input_count < node->get_child_count() ? std::optional(input_count++) : std::nullopt;
    };
    PTL::parallel_pipeline(
        node->pool, 1 + node->get_random(8), read_next_index,
        PTL::parallel_stage([&](std::size_t i) { return PTL::async(node->pool, body, i); }),
        PTL::serial_stage([&](std::size_t i) { EXPECT_EQ(i, output_count++); }));
}

void run_graph(const ProgramNodePtr& node) {
    run_as_graph(node, [&](std::size_t i) { node->run_child(i); });
}

void run_pipeline(const ProgramNodePtr& node) {
    run_as_pipeline(node, [&](std::size_t i) { node->run_child(i); });
}

void run_throwing_group(const ProgramNodePtr& node) {
    TaskGroup<void> group(&node->pool);
    for (std::size_t i = 0; i < node->get_child_count(); ++i)
        group.exec(make_throwing_body(node), i);
    expect_error_and_recover(node, [&] { group.join(); });
}

void run_throwing_loop(const ProgramNodePtr& node) {
    expect_error_and_recover(node, [&] {
        PTL::parallel_for(node->pool, 0, node->get_child_count(), make_throwing_body(node));
    });
}

void run_throwing_graph(const ProgramNodePtr& node) {
    expect_error_and_recover(node, [&] { run_as_graph(node, make_throwing_body(node)); });
}

void run_throwing_pipeline(const ProgramNodePtr& node) {
    expect_error_and_recover(node, [&] { run_as_pipeline(node, make_throwing_body(node)); });
}

void run_cancelled_group(const ProgramNodePtr& node) {
    TaskGroup<void> group(&node->pool);
    for (std::size_t i = 0; i < node->get_child_count(); ++i) {
        group.exec([&, i] {
            if (i == node->get_random(node->get_child_count())) group.cancel();
            node->run_child(i);
        });
    }
    group.join();
    node->run_skipped_children();
}

/// For each child, fills a buffer with 3, adds 4, and sums it after the child has completed.
void run_gpu_items(const ProgramNodePtr& node) {
    const auto get_element_count = [&](std::size_t i) { return 1 + node->get_random(2000, i); };
    const auto submit_chain = [&](std::size_t i) {
        const std::size_t count = get_element_count(i);
        const auto host_values = std::make_shared<std::vector<int>>(count, 3);
        gpu::Buffer<int> buffer(count);
        const auto child = start_child(node, i);
        auto filled = node->get_random(4, i) == 0
                          ? gpu::copy(buffer.data(), host_values->data(), count)
                          : submit_fill(buffer, 3);
        // This task's closure keeps the source of the copy alive.
        const auto host_values_released =
            PTL::async(node->pool, PTL::after(filled), [host_values] {});
        return sum_buffer(
            buffer, child, host_values_released,
            kernels::add_to_each(buffer.data(), count, 4, make_future_vector(std::move(filled))));
    };
    std::size_t next_index = 0;
    TaskGroup<void, std::int64_t> group(
        [&](std::int64_t sum) { EXPECT_EQ(sum, 7 * get_element_count(next_index++)); },
        &node->pool);
    for (std::size_t i = 0; i < node->get_child_count(); ++i) group.exec(submit_chain, i);
    group.join();
}

/// After each child, runs a repeatable subgraph that adds 2 to each of 100 elements.
void run_gpu_graph(const ProgramNodePtr& node) {
    gpu::Buffer<int> buffer(100);
    const auto increment = [&](gpu::Context& context) {
        kernels::launch_add(context.stream(), buffer.data(), buffer.size(), 1);
    };
    PTL::Graph subgraph(PTL::Graph::repeatable);
    subgraph.add(increment).precede(subgraph.add(increment));
    PTL::Graph graph;
    PTL::Graph::Node last = graph.add(
        [&](const PTL::After& dependencies) { return submit_fill(buffer, 0, dependencies); });
    for (std::size_t i = 0; i < node->get_child_count(); ++i)
        last = graph.add(subgraph).succeed(last, graph.add(make_child_task(node, i)));
    graph.run(node->pool).get();
    EXPECT_EQ(sum_buffer(buffer).get(), 200 * node->get_child_count());
}

}  // namespace

const std::vector<Scenario>& get_scenarios() {
    static const std::vector<Scenario> scenarios{
        {.name = "GroupConcurrentWithCaller", .run = run_group_concurrently_with_caller},
        {.name = "GroupWithResults", .run = run_group_with_results},
        {.name = "SharedGroup", .run = run_shared_group},
        {.name = "InterleavedGroups", .run = run_interleaved_groups},
        {.name = "TasksThatReturnFutures", .run = run_tasks_that_return_futures},
        {.name = "Futures", .run = run_futures},
        {.name = "Continuations", .run = run_continuations},
        {.name = "DynamicGraph", .run = run_dynamic_graph},
        {.name = "SecondaryPool", .run = run_on_secondary_pool},
        {.name = "Loops", .run = run_loops},
        {.name = "ReduceSortAndScan", .run = run_reduce_sort_and_scan},
        {.name = "Graph", .run = run_graph},
        {.name = "Pipeline", .run = run_pipeline},
        {.name = "ThrowingGroup", .run = run_throwing_group},
        {.name = "ThrowingLoop", .run = run_throwing_loop},
        {.name = "ThrowingGraph", .run = run_throwing_graph},
        {.name = "ThrowingPipeline", .run = run_throwing_pipeline},
        {.name = "CancelledGroup", .run = run_cancelled_group},
        {.name = "GpuItems", .run = run_gpu_items, .needs_gpu = true},
        {.name = "GpuGraph", .run = run_gpu_graph, .needs_gpu = true}};
    return scenarios;
}

}  // namespace test::stress
