#include "benchmarks/graphs/Futures.hh"
#include "benchmarks/harness/TbbArena.hh"

#include <tbb/flow_graph.h>
#include <tbb/parallel_pipeline.h>
#include <tbb/task_group.h>

#include <deque>

namespace bench {
namespace {

struct Tbb : TbbArena {
    struct Graph {
        using Message = tbb::flow::continue_msg;
        using Node = tbb::flow::continue_node<Message>*;

        /// A flow graph runs in the arena in which it was last reset.
        explicit Graph(Tbb& library) : arena(library.arena) {
            arena.execute([this] { graph.reset(); });
        }

        Node add_node(auto function, bool is_root) {
            Node node = &nodes.emplace_back(graph, [function](Message /*message*/) { function(); });
            if (is_root) roots.push_back(node);
            return node;
        }

        static void add_edge(Node from, Node to) { tbb::flow::make_edge(*from, *to); }

        void run() {
            arena.execute([this] {
                for (Node root : roots) root->try_put(Message());
                graph.wait_for_all();
            });
        }

        tbb::task_arena& arena;
        tbb::flow::graph graph;
        std::deque<tbb::flow::continue_node<Message>> nodes;
        std::vector<Node> roots;
    };

    using TbbArena::TbbArena;

    void run_pipeline(PipelineStages& stages) {
        using Item = std::uint64_t;
        const auto read = [&](tbb::flow_control& control) {
            Item item = 0;
            if (!stages.read(item)) control.stop();
            return item;
        };
        constexpr auto in_order = tbb::filter_mode::serial_in_order;
        const auto filters =
            tbb::make_filter<void, Item>(in_order, read) &
            tbb::make_filter<Item, Item>(tbb::filter_mode::parallel,
                                         [&](Item item) { return stages.transform(item); }) &
            tbb::make_filter<Item, void>(in_order, [&](Item item) { stages.write(item); });
        arena.execute(
            [&] { tbb::parallel_pipeline(PipelineStages::max_in_flight_count, filters); });
    }

    // oneTBB has no futures. An application would use a group for results, and a flow graph for
    // dependencies.

    std::uint64_t sum_by_get(std::size_t count) {
        std::vector<std::uint64_t> values(count);
        arena.execute([&] {
            tbb::task_group group;
            for (std::size_t i = 0; i < count; ++i)
                group.run([&values, i] { values[i] = hash_bits(i); });
            group.wait();
        });
        return sum_values(values);
    }

    std::uint64_t sum_by_when_all(std::size_t count) { return sum_by_get(count); }

    void run_chain(Dag& dag) { run_with_dependencies(dag); }

    void run_with_dependencies(Dag& dag) {
        Graph graph(*this);
        build_graph(graph, dag);
        graph.run();
    }
};

}  // namespace

void add_tbb_graphs(int thread_count) {
    add_graphs<Tbb>({"oneTBB", thread_count});
    add_futures<Tbb>({"oneTBB", thread_count});
}

}  // namespace bench
