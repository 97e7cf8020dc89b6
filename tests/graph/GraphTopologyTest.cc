// Building and exporting graphs, and the errors for invalid ones.

#include "tests/harness/Harness.hh"

#include <cstdint>
#include <memory>

namespace {

using namespace test;
using PTL::Graph;

void fail_if_called() {
    ADD_FAILURE() << "a node that must not run was called";
}

TEST(GraphTopology, RunThrowsAndNamesNodesForCycleInSubgraph) {
    TestPool pool(1);
    Graph inner;
    const auto exit_node = inner.add("exit", fail_if_called);
    const auto first = inner.add("first", fail_if_called);
    const auto second = inner.add("second", fail_if_called);
    inner.add("entry", fail_if_called).precede(first);
    second.succeed(first).precede(exit_node, inner.add(fail_if_called).precede(first));
    Graph outer;
    outer.add(fail_if_called).precede(outer.add(inner));
    EXPECT_THAT([&] { outer.run(pool); },
                throws_with_message<std::invalid_argument>(
                    R"(cycle: "first" -> "second" -> "node 4" -> "first")"));
}

TEST(GraphTopology, ErrorAbbreviatesLongCycle) {
    TestPool pool(1);
    Graph graph;
    const Graph::Node first = graph.add(fail_if_called);
    Graph::Node last = first;
    while (graph.size() < 1000) last = graph.add(fail_if_called).succeed(last);
    last.precede(first);
    EXPECT_THAT([&] { graph.run(pool); }, throws_with_message<std::invalid_argument>("980 more"));
}

TEST(GraphTopology, AddThrowsIfGraphWouldContainItself) {
    Graph inner;
    Graph outer;
    outer.add(inner);
    EXPECT_THAT([&] { inner.add("outer", outer); },
                throws_with_message<std::invalid_argument>(R"("outer" would create a cycle)"));
    EXPECT_THAT([&] { outer.add(outer); },
                throws_with_message<std::invalid_argument>("cannot contain itself"));
}

TEST(GraphTopology, PrecedeThrowsForForeignOrEmptyNode) {
    Graph graph;
    Graph other_graph;
    const auto node = graph.add("local", fail_if_called);
    EXPECT_THAT([&] { node.precede(other_graph.add("foreign", fail_if_called)); },
                throws_with_message<std::invalid_argument>(R"("local" cannot precede "foreign")"));
    EXPECT_THAT([&] { node.precede(Graph::Node()); },
                throws_with_message<std::invalid_argument>("two nodes"));
}

TEST(GraphTopology, AllowsModificationOnlyBetweenRuns) {
    TestPool pool(1);
    Graph graph;
    Graph subgraph;
    graph.run(pool).get();
    Latch checks_completed;
    const auto blocking_node = graph.add([&] {
        checks_completed.wait();
        EXPECT_THAT([&] { graph.run(); }, throws_with_message<std::logic_error>("its own Graph"));
    });
    const auto subgraph_node = graph.add(subgraph).succeed(blocking_node);
    auto run = graph.run(pool);
    const auto throws_while_running = throws_with_message<std::logic_error>("while it is running");
    EXPECT_THAT([&] { graph.add(fail_if_called); }, throws_while_running);
    EXPECT_THAT([&] { subgraph_node.precede(blocking_node); }, throws_while_running);
    EXPECT_THAT([&] { subgraph.add(fail_if_called); },
                throws_with_message<std::logic_error>("contains it"));
    checks_completed.arrive();
    run.get();

    bool has_run = false;
    subgraph.add([&] { has_run = true; });
    graph.run(pool).get();
    EXPECT_TRUE(has_run);
}

TEST(GraphTopology, OwnsCallablesAndKeepsHandlesValidAfterMove) {
    struct ThrowingCopy {
        ThrowingCopy() = default;
        ThrowingCopy(const ThrowingCopy& /*other*/) { throw std::runtime_error("copy failed"); }
        void operator()() const {}
    };
    struct alignas(128) OverAligned {
        std::shared_ptr<int> call_count;
        void operator()() const {
            *call_count += reinterpret_cast<std::uintptr_t>(this) % 128 == 0;
        }
    };
    TestPool pool(1);
    const auto call_count = std::make_shared<int>();
    Graph graph;
    const Graph::Node first = graph.add(
        [call_count, increment = std::make_unique<int>(1)] { *call_count += *increment; });
    EXPECT_THROW(graph.add("rejected", ThrowingCopy()), std::runtime_error);
    {
        Graph moved_graph = std::exchange(graph, Graph());
        first.precede(moved_graph.add(OverAligned{call_count}));
        moved_graph.run(pool).get();
        EXPECT_THAT(moved_graph.to_graphviz(), testing::Not(HasSubstr("rejected")));
    }
    EXPECT_EQ(*call_count, 2);
    EXPECT_EQ(call_count.use_count(), 1);
}

TEST(GraphTopology, GraphvizOutputEscapesNamesAndShowsSubgraphs) {
    Graph subgraph;
    subgraph.add(fail_if_called);
    Graph graph;
    const Graph::Node last = graph.add("nested", subgraph);
    graph.add("\"]; x -> y \\N &lt;\n", fail_if_called).precede(last);
    EXPECT_EQ(graph.to_graphviz(), R"(digraph {
  compound=true;
  g0n0 [label="nested", shape=folder];
  g0n1 [label="\"]; x -> y \\N &amp;lt;\n"];
  g0n1 -> g0n0;
  subgraph cluster1 {
    g1n0 [label="node 0"];
  }
  g0n0 -> g1n0 [style=dashed, lhead=cluster1];
}
)");
}

}  // namespace
