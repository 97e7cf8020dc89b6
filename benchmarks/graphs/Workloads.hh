// The rows for graphs and pipelines, as templates over a `Library` adapter.
//
// `Library` has `run_pipeline(stages)` and a type `Graph`, which is constructed from the library,
// and has `add_node(function, is_root)`, `add_edge(from, to)` and `run()`.
#pragma once

#include "benchmarks/harness/Benchmark.hh"
#include "benchmarks/harness/Memory.hh"
#include "benchmarks/harness/Work.hh"

#include <array>
#include <optional>
#include <string>
#include <vector>

namespace bench {

void add_ptl_graphs(int thread_count);
void add_taskflow_graphs(int thread_count);
void add_tbb_graphs(int thread_count);

/// A directed acyclic graph in which each node computes its value from those of at most two nodes
/// with lower indices. Indices start at 1, and 0 marks an absent input.
struct Dag {
    using Inputs = std::array<std::uint32_t, 2>;

    Dag(std::uint32_t node_count, int steps_per_node, auto get_inputs)
        : inputs(node_count + 1), values(node_count + 1), step_count(steps_per_node) {
        for (std::uint32_t node = 1; node <= node_count; ++node) inputs[node] = get_inputs(node);
    }

    /// Returns a square grid in which each node depends on its left and upper neighbors.
    static Dag make_wavefront(std::uint32_t side, int steps_per_node) {
        return {side * side, steps_per_node, [side](std::uint32_t node) {
                    return Inputs{(node - 1) % side == 0 ? 0 : node - 1,
                                  node > side ? node - side : 0};
                }};
    }

    static Dag make_chain(std::uint32_t node_count) {
        return {node_count, 0, [](std::uint32_t node) { return Inputs{node - 1, 0}; }};
    }

    void compute_node(std::uint32_t node) {
        values[node] = run_multiply_chain(
            values[inputs[node][0]] + (3 * values[inputs[node][1]]) + run_index, step_count);
    }

    /// This is not a lambda, because GCC's `std::function` allocates for a closure type once a
    /// future has stored that type, which would penalize the baselines.
    struct Task {
        void operator()() const { dag->compute_node(node); }

        Dag* dag;
        std::uint32_t node;
    };

    Task make_task(std::uint32_t node) { return {.dag = this, .node = node}; }

    /// Calls `function` with the elements of `handles` at the indices of the inputs of `node`.
    auto invoke_with_inputs(std::uint32_t node, auto& handles, auto function) const {
        const auto [first, second] = inputs[node];
        if (first != 0 && second != 0) return function(handles[first], handles[second]);
        return first == second ? function() : function(handles[first + second]);
    }

    /// Recomputes all values serially, and returns true if none changes.
    bool verify_values() {
        const std::vector<std::uint64_t> actual = values;
        for (std::uint32_t node = 1; node < values.size(); ++node) compute_node(node);
        return actual == values;
    }

    std::vector<Inputs> inputs;
    std::vector<std::uint64_t> values;
    int step_count;
    std::uint64_t run_index = 0;  ///< Enters every value, so that a stale value is detected.
};

template <class Graph>
void build_graph(Graph& graph, Dag& dag) {
    std::vector<typename Graph::Node> nodes(dag.inputs.size());
    for (std::uint32_t node = 1; node < nodes.size(); ++node) {
        const Dag::Inputs inputs = dag.inputs[node];
        nodes[node] = graph.add_node(dag.make_task(node), inputs == Dag::Inputs{});
        for (const std::uint32_t input : inputs) {
            if (input != 0) graph.add_edge(nodes[input], nodes[node]);
        }
    }
}

/// A pipeline in which `read` and `write` are serial stages, and `transform` is a parallel one.
struct PipelineStages {
    static constexpr std::size_t max_in_flight_count = 64;

    /// Stores the next item in `item`. Returns false at the end of the input.
    bool read(std::uint64_t& item) { return (item = next_item++) < item_count; }
    std::uint64_t transform(std::uint64_t item) const {
        return run_multiply_chain(item, step_count);
    }
    void write(std::uint64_t item) { digest = (digest * 31) + item; }

    std::uint64_t item_count;
    int step_count;
    alignas(64) std::uint64_t next_item = 0;
    alignas(64) std::uint64_t digest = 0;
};

/// Registers a row that runs the graph of `make_dag()`. If `times_construction` is true, each
/// iteration also builds and destroys the graph.
template <class Library>
void add_graph_row(LibraryRunner<Library> runner, const char* name, std::uint32_t node_count,
                   Dag (*make_dag)(), bool times_construction = false) {
    const Row row{.table = "graphs", .name = name, .unit = ns_per_node, .item_count = node_count};
    runner.add_benchmark(row, [=](Library& library, benchmark::State& state) {
        Dag dag = make_dag();
        std::optional<typename Library::Graph> graph;
        time_iterations(state, [&] {
            if (!graph) build_graph(graph.emplace(library), dag);
            ++dag.run_index;
            graph->run();
            if (times_construction) graph.reset();
        });
        return dag.verify_values();
    });
}

template <class Library>
void add_pipeline_row(LibraryRunner<Library> runner, const char* name, std::uint64_t item_count,
                      int step_count) {
    const Row row{.table = "graphs", .name = name, .unit = ns_per_item, .item_count = item_count};
    runner.add_benchmark(row, [=](Library& library, benchmark::State& state) {
        const PipelineStages initial{.item_count = item_count, .step_count = step_count};
        PipelineStages stages = initial;
        time_iterations(state, [&] { library.run_pipeline(stages = initial); });
        PipelineStages serial = initial;
        for (std::uint64_t item = 0; serial.read(item);) serial.write(serial.transform(item));
        return stages.digest == serial.digest;
    });
}

template <class Library>
void add_graphs(LibraryRunner<Library> runner) {
    add_graph_row(runner, "Wavefront of 100 tiny nodes", 100,
                  [] { return Dag::make_wavefront(10, 0); });
    add_graph_row(runner, "Wavefront of 160,000 tiny nodes", 160'000,
                  [] { return Dag::make_wavefront(400, 0); });
    add_graph_row(
        runner, "Wavefront of 160,000 tiny nodes, built, run and destroyed", 160'000,
        [] { return Dag::make_wavefront(400, 0); }, true);
    add_graph_row(runner, "Wavefront of 10,000 nodes of 1 µs", 10'000,
                  [] { return Dag::make_wavefront(100, 700); });
    add_graph_row(runner, "Wavefront of 2,500 nodes of 10 µs", 2500,
                  [] { return Dag::make_wavefront(50, 7000); });
    add_graph_row(runner, "Random graph of 100,000 tiny nodes", 100'000, [] {
        return Dag(100'000, 0, [](std::uint32_t node) {
            return Dag::Inputs{static_cast<std::uint32_t>(hash_bits(node) % node),
                               static_cast<std::uint32_t>(hash_bits(~node) % node)};
        });
    });
    add_graph_row(runner, "Chain of 100,000 tiny nodes", 100'000,
                  [] { return Dag::make_chain(100'000); });
    add_graph_row(runner, "Fan-out to 100,000 tiny nodes", 100'000, [] {
        return Dag(100'000, 0, [](std::uint32_t node) { return Dag::Inputs{node > 1, 0}; });
    });

    add_pipeline_row(runner, "Pipeline of three tiny stages", 50'000, 1);
    add_pipeline_row(runner, "Pipeline with a parallel stage of 0.3 µs", 20'000, 200);
    add_pipeline_row(runner, "Pipeline with a parallel stage of 10 µs", 2000, 7000);
}

/// Registers the heap that a built graph occupies, as `malloc` reports it.
template <class Library>
void add_heap_per_node(const char* library_name) {
    const Row row{.table = "footprint",
                  .name = "Heap for a wavefront of 160,000 nodes",
                  .unit = {.name = "bytes/node"}};
    add_measurement(row, library_name, [] {
        Library library(2);
        Dag dag = Dag::make_wavefront(400, 0);
        const std::size_t initial_bytes = get_allocated_bytes();
        typename Library::Graph graph(library);
        build_graph(graph, dag);
        graph.run();
        return static_cast<double>(get_allocated_bytes() - initial_bytes) /
               static_cast<double>(dag.values.size());
    });
}

}  // namespace bench
