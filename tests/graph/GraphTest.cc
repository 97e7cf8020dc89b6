// Running graphs.

#include "tests/harness/Harness.hh"

#include <algorithm>
#include <numeric>
#include <random>

namespace {

using namespace test;
using PTL::Graph;

PTL_TEST_ON_POOLS(GraphRun);

/// A random acyclic graph of mixed node types, in which each node computes a hash of its
/// predecessors' values. If one node throws, it and the nodes that depend on it keep the value 0.
class RandomGraph {
public:
    explicit RandomGraph(unsigned seed)
        : random_(seed),
          predecessors_(1 + (random_() % 300)),
          values_(predecessors_.size()),
          subgraphs_(predecessors_.size()) {
        // The indices are in topological order, and the nodes are added in a random order.
        std::vector<std::size_t> insertion_order(predecessors_.size());
        std::ranges::iota(insertion_order, 0UZ);
        std::ranges::shuffle(insertion_order, random_);
        std::vector<Graph::Node> nodes(insertion_order.size());
        for (const std::size_t index : insertion_order) nodes[index] = add_random_node(index);
        for (std::size_t index = 1; index < nodes.size(); ++index) {
            for (auto edge_count = random_() % 4; edge_count != 0; --edge_count)
                nodes[predecessors_[index].emplace_back(random_() % index)].precede(nodes[index]);
        }
    }

    /// Runs the graph on `pool`, and compares its values with those of a serial evaluation.
    void run_and_verify(PTL::ThreadPool& pool, bool has_throwing_node) {
        throwing_index_ = has_throwing_node ? random_() % values_.size() : SIZE_MAX;
        ++round_;
        std::ranges::fill(values_, 0);
        const auto has_run = [this](std::size_t index) { return values_[index] != 0; };
        for (std::size_t index = 0; index < values_.size(); ++index) {
            if (index != throwing_index_ && std::ranges::all_of(predecessors_[index], has_run))
                compute_value(index);
        }
        const auto expected = std::exchange(values_, std::vector<std::uint64_t>(values_.size()));
        if (has_throwing_node) {
            EXPECT_THROW(graph_.run(pool).get(), std::range_error);
        } else {
            graph_.run(pool).get();
        }
        ASSERT_EQ(values_, expected);
    }

private:
    Graph::Node add_random_node(std::size_t index) {
        const auto work = [this, index] { compute_value(index); };
        switch (random_() % 8) {
            case 0:
                return graph_.add([work] { return PTL::async(work); });
            case 1:
                subgraphs_[index].add(work);
                return graph_.add(subgraphs_[index]);
            case 2:  // It is scheduled as a GPU node.
                return graph_.add([work](const PTL::After& dependencies) {
                    return PTL::async(dependencies, work);
                });
            case 3:  // Its callable does not fit in the node.
                return graph_.add("large", [work, padding = std::string(50, ' ')] {
                    PTL::parallel_invoke(work);
                });
            default:
                return graph_.add(work);
        }
    }

    void compute_value(std::size_t index) {
        if (index == throwing_index_) throw std::range_error("injected error");
        std::uint64_t hash = index + round_;
        for (const std::size_t predecessor : predecessors_[index])
            hash = (hash * 31) + values_[predecessor];
        values_[index] += (2 * hash) + 1;  // The addition exposes a node that runs twice.
    }

    std::mt19937 random_;
    std::vector<std::vector<std::size_t>> predecessors_;
    std::vector<std::uint64_t> values_;
    std::size_t throwing_index_ = 0;
    std::uint64_t round_ = 0;
    std::vector<Graph> subgraphs_;
    Graph graph_;
};

TEST_P(GraphRun, MatchesSerialEvaluationForRandomGraphs) {
    for (unsigned seed = 0; seed < 40; ++seed) {
        SCOPED_TRACE(seed);
        RandomGraph graph(seed);
        for (const bool has_throwing_node : {false, true, false})
            graph.run_and_verify(pool, has_throwing_node);
        run_on_pool(pool, [&] { graph.run_and_verify(pool, seed % 2 == 0); });
    }
}

TEST(GraphRun, DoesNotRecurseOnLongChain) {
    std::size_t chain_call_count = 0;
    std::atomic<std::size_t> leaf_call_count{0};
    const std::size_t chain_length = is_sanitized_build ? 100'000 : 1'000'000;
    Graph graph;
    Graph::Node last = graph.add([] {});
    for (std::size_t i = 0; i < chain_length; ++i) {
        const Graph::Node next = graph.add([&] { ++chain_call_count; });
        if (i % 4 == 0) last.precede(graph.add([&] { ++leaf_call_count; }));
        last = next.succeed(last);
    }
    for (const std::size_t worker_count : {0U, 2U}) {
        TestPool pool(worker_count);
        graph.run(pool).get();
    }
    EXPECT_EQ(chain_call_count, 2 * chain_length);
    EXPECT_EQ(leaf_call_count.load(), chain_length / 2);
}

TEST_P(GraphRun, DoesNotBlockWorkerOnReturnedFuture) {
    PTL::Promise<int> promise;
    bool is_promise_set = false;
    Graph graph;
    const Graph::Node first = graph.add([&] { return promise.get_future(); });
    first.precede(graph.add([&] { EXPECT_TRUE(is_promise_set); }));
    auto run = graph.run(pool);
    EXPECT_FALSE(run.wait_for(20ms));  // The timeout gives the successor time to start too early.
    run_on_pool(pool, [&] {
        is_promise_set = true;
        promise.set_value(1);
    });
    run.get();
}

TEST_P(GraphRun, RunsBlockingNodesConcurrentlyAfterShortRuns) {
    PTL_SKIP_ON_TBB("there are only as many threads as CPUs");
    std::optional<Latch> all_started;
    Graph graph;
    const Graph::Node root = graph.add([] {});
    for (std::size_t i = 0; i < pool.size(); ++i) {
        root.precede(graph.add([&] {
            if (all_started) all_started->arrive_and_wait();
        }));
    }
    for (int round = 0; round < 20; ++round) graph.run(pool).get();
    all_started.emplace(static_cast<int>(pool.size()));
    graph.run(pool).get();
}

TEST_P(GraphRun, SerializesConcurrentRuns) {
    int call_count = 0;
    Graph subgraph;
    subgraph.add([&] { ++call_count; }).precede(subgraph.add([&] { ++call_count; }));
    Graph parent;
    parent.add(subgraph);
    parent.add(subgraph);
    run_on_threads(3, [&](int thread_index) {
        const Graph& graph = thread_index == 0 ? subgraph : parent;
        std::vector<PTL::Future<void>> runs;
        while (runs.size() < 100) runs.push_back(graph.run(pool));
        PTL::when_all(std::move(runs)).get();
    });
    EXPECT_EQ(call_count, 1000);
}

TEST_P(GraphRun, RunsAgainAfterCancellation) {
    bool should_cancel = true;
    int call_count = 0;
    Graph graph;
    Graph subgraph;
    const Graph::Node cancelling_node = subgraph.add([&] {
        if (should_cancel) graph.cancel();
    });
    cancelling_node.precede(subgraph.add([&] { ++call_count; }));
    graph.add(subgraph).precede(graph.add([&] { ++call_count; }));
    EXPECT_THROW(graph.run(pool).get(), PTL::Cancelled);
    should_cancel = false;
    graph.run(pool).get();
    EXPECT_EQ(call_count, 2);
}

TEST_P(GraphRun, CancellationPropagatesToNestedRuns) {
    Graph outer;
    Graph middle;
    Graph inner;
    inner.add([&] { middle.cancel(); }).precede(inner.add([] { ADD_FAILURE(); }));
    middle.add(inner);
    outer.add(middle);
    EXPECT_THROW(outer.run(pool).get(), PTL::Cancelled);
    outer.run(pool).wait();  // An unobserved `Cancelled` must not reach the failure handler.
}

TEST_P(GraphRun, DoesNotBlockShutdownWhileWaitingForPromise) {
    PTL::Promise<void> promise;
    Graph subgraph;
    subgraph.add([&] { return PTL::async([&] { return promise.get_future(); }); });
    Graph graph;
    graph.add(subgraph);
    auto continuation = graph.run(pool).then([] { return 1; });
    pool.destroy_threadpool();
    promise.set_value();
    EXPECT_EQ(continuation.get(), 1);
}

TEST_P(GraphRun, RethrowsFirstExceptionAndReportsOthers) {
    const FailureRecorder failures;
    Graph graph;
    for (int i = 0; i < 2; ++i) graph.add([] { throw std::runtime_error("injected error"); });
    EXPECT_THROW(graph.run(pool).get(), std::runtime_error);
    EXPECT_THAT(failures.get_messages(), ElementsAre("a node of a graph: injected error"));
}

TEST_P(GraphRun, CompletesBeforeDestructorOrPoolShutdownReturns) {
    TestPool other_pool(1);
    int completed_count = 0;
    const auto create_graph = [&] {
        Graph graph;
        // The sleep gives a destructor or a shutdown that does not wait the time to return.
        const Graph::Node slow_node =
            graph.add([&] { return PTL::async(other_pool, sleep_for_observation_window); });
        slow_node.precede(graph.add([&] { completed_count += get_current_pool() == &pool; }));
        return graph;
    };
    create_graph().run(pool);
    EXPECT_EQ(completed_count, 1);
    const Graph graph = create_graph();
    const auto run = graph.run(pool);
    pool.destroy_threadpool();
    EXPECT_EQ(completed_count, 2);
}

TEST(GraphRun, OnlyWorkerFindsNodesBelowUnrelatedTasks) {
    TestPool pool(1);
    PTL::TaskGroup<void> unrelated_group(&pool);
    bool is_waiting = false;
    int call_count = 0;
    Graph graph;
    const Graph::Node root = graph.add([] {});
    for (int node_index = 0; node_index < 3; ++node_index) {
        root.precede(graph.add([&] {
            ++call_count;
            for (int i = 0; i < 100; ++i) unrelated_group.exec([&] { EXPECT_FALSE(is_waiting); });
        }));
    }
    run_on_pool(pool, [&] {
        is_waiting = true;
        graph.run().then([] {}).get();
        is_waiting = false;
    });
    unrelated_group.join();
    EXPECT_EQ(call_count, 3);
}

// A node waits for the task that owns the graph, and the graph's destructor then closes the cycle.
TEST(GraphRun, DeadlockWithDestructorThrowsFromNodeWait) {
    PTL_SKIP_ON_TBB("there are only as many threads as CPUs");
    TestPool pool(2);
    PTL::Future<void> owner_task;
    Latch owner_task_assigned;
    Latch node_started;
    owner_task = PTL::async(pool, [&] {
        owner_task_assigned.wait();
        Graph graph;
        graph.add([&] {
            node_started.arrive();
            EXPECT_THROW(owner_task.wait(), std::logic_error);
        });
        graph.run(pool);
        node_started.wait();
        wait_until_other_threads_sleep();
    });
    owner_task_assigned.arrive();
    owner_task.wait();
}

}  // namespace
