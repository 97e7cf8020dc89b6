// GPU work items as graph nodes and pipeline stages.

#include "tests/gpu/support/GpuTest.hh"

namespace test {
namespace {

using PTL::Graph;

class GpuGraph : public GpuTest {
protected:
    static auto make_fill_node(gpu::Buffer<int>& buffer, int value) {
        return [&buffer, value](gpu::Context& context) {
            kernels::launch_fill(context.stream(), buffer.data(), buffer.size(), value);
        };
    }

    /// Each call of the node's callable increments `call_count`. A replay does not call it.
    auto make_add_node(gpu::Buffer<int>& buffer, int value) {
        return [this, &buffer, value](gpu::Context& context) {
            ++call_count;
            kernels::launch_add(context.stream(), buffer.data(), buffer.size(), value);
        };
    }

    TestPool pool{1};
    std::atomic<int> call_count{0};
};

TEST_F(GpuGraph, MixesHostCopyAndKernelNodes) {
    std::vector<int> values(50'000);
    gpu::Buffer<int> buffer(values.size());
    int round = 0;
    Graph graph;
    const auto generate = graph.add([&] { std::ranges::fill(values, ++round); });
    const auto upload = graph.add([&](const PTL::After& dependencies) {
        return gpu::copy(buffer.data(), values.data(), values.size(), dependencies);
    });
    const auto download = graph.add([&](const PTL::After& dependencies) {
        return gpu::copy(values.data(), buffer.data(), values.size(), dependencies);
    });
    upload.succeed(generate).precede(graph.add("add", make_add_node(buffer, 10)).precede(download));
    download.precede(
        graph.add([&] { EXPECT_EQ(values, std::vector<int>(values.size(), round + 10)); }));
    graph.run(pool).get();
    run_on_pool(pool, [&] { graph.run().get(); });
    EXPECT_EQ(values.back(), 12);
}

TEST_F(GpuGraph, ResolvesEdgesBetweenGpuNodesOnDevice) {
    gpu::Buffer<int> buffer(1000);
    submit_fill(buffer, 0).get();
    StreamBlocker blocker;
    Graph subgraph(Graph::repeatable);
    subgraph.add(make_add_node(buffer, 1));
    subgraph.run(pool).get();
    std::atomic<bool> has_host_node_run{false};
    Graph graph;
    const auto blocking_node =
        graph.add([&](gpu::Context& context) { blocker.block_stream(context.stream()); });
    const auto last_gpu_node =
        graph.add(make_add_node(buffer, 5)).succeed(graph.add(subgraph).succeed(blocking_node));
    last_gpu_node.precede(graph.add([&] { has_host_node_run = true; }));
    auto run = graph.run(pool);
    EXPECT_TRUE(wait_until([&] { return call_count == 2; }));
    EXPECT_FALSE(has_host_node_run);
    blocker.unblock_streams();
    run.get();
    EXPECT_EQ(sum_buffer(buffer).get(), 7000);
}

TEST_F(GpuGraph, SkipsDependentsOfFailedNodeAndReportsErrorOnce) {
    gpu::Buffer<int> buffer(10);
    Graph graph;
    const auto failing_node = graph.add("invalid launch", launch_invalid_kernel);
    graph.add(make_add_node(buffer, 1)).succeed(failing_node).precede(graph.add([&] {
        ++call_count;
    }));
    graph.add(make_fill_node(buffer, 3));
    EXPECT_THAT([&] { graph.run(pool).get(); },
                throws_with_message<gpu::Error>("\"invalid launch\" failed on device"));
    EXPECT_EQ(call_count, 0);
    EXPECT_EQ(sum_buffer(buffer).get(), 30);
}

TEST_F(GpuGraph, RepeatableGraphIsRecapturedOnlyAfterModification) {
    gpu::Buffer<int> left(100'000);
    gpu::Buffer<int> right(100'000);
    Graph graph(Graph::repeatable);
    graph.run(pool).get();
    const auto sink = graph.add(make_add_node(left, 100));
    const auto empty_node = graph.add(launch_nothing).precede(sink);
    graph.add(make_add_node(left, 10))
        .succeed(graph.add(make_fill_node(left, 1)))
        .precede(empty_node, sink);
    graph.add(make_add_node(right, 2))
        .succeed(graph.add(make_fill_node(right, 2)))
        .precede(empty_node);
    for (int round = 0; round < 3; ++round) {
        submit_fill(left, -1).get();
        graph.run(pool).get();
        ASSERT_EQ(sum_buffer(left).get() + sum_buffer(right).get(), 11'500'000);
    }
    EXPECT_EQ(call_count, 3);

    sink.precede(graph.add(make_fill_node(right, 0)));
    graph.run(pool).get();
    EXPECT_EQ(sum_buffer(right).get(), 0);
    EXPECT_EQ(call_count, 6);
}

TEST_F(GpuGraph, RepeatableGraphRetainsScratchAndSerializesResourceUsers) {
    struct StreamResource {
        explicit StreamResource(kernels::Stream owning_stream) : stream(owning_stream) {}
        kernels::Stream stream;
    };
    constexpr std::size_t count = 100'000;
    int* scratch = nullptr;
    Graph graph(Graph::repeatable);
    graph.add([&](gpu::Context& context) {
        scratch = context.scratch<int>(count);
        kernels::launch_fill(context.resource<StreamResource>().stream, scratch, count, 1);
    });
    graph.add([&](gpu::Context& context) {
        kernels::launch_add(context.resource<StreamResource>().stream, scratch, count, 1);
    });
    for (int round = 0; round < 3; ++round) {
        graph.run(pool).get();
        gpu::Buffer<int> other_buffer(count);
        submit_fill(other_buffer, 9).get();
        ASSERT_EQ(gpu::sum(scratch, count).get(), 2 * count);
    }
}

TEST_F(GpuGraph, RepeatableGraphErrorNamesUncapturableNode) {
    gpu::Buffer<int> buffer(10);
    bool should_fail = true;
    Graph graph(Graph::repeatable);
    EXPECT_THAT([&] { graph.add("print", [] {}); },
                throws_with_message<std::invalid_argument>("\"print\" is not one"));
    graph.add(make_fill_node(buffer, 4)).precede(graph.add("failing", [&](gpu::Context& context) {
        if (should_fail) kernels::launch_invalid_config(context.stream());
    }));
    EXPECT_THAT([&] { graph.run(pool).get(); },
                throws_with_message<gpu::Error>("\"failing\" failed on device"));
    should_fail = false;
    graph.run(pool).get();
    EXPECT_EQ(sum_buffer(buffer).get(), 40);
}

TEST_F(GpuGraph, PipelineUploadsComputesAndWritesInOrder) {
    struct Chunk {
        std::vector<int> values;
        gpu::Buffer<int> buffer;
    };
    int chunk_count = 0;
    std::vector<std::int64_t> totals;
    PTL::parallel_pipeline(
        pool, 3,
        [&]() -> std::optional<Chunk> {
            if (++chunk_count > 4) return std::nullopt;
            return Chunk{.values = std::vector<int>(50'000, chunk_count),
                         .buffer = gpu::Buffer<int>(50'000)};
        },
        PTL::parallel_stage([](Chunk& chunk) {
            return gpu::copy(chunk.buffer.data(), chunk.values.data(), chunk.values.size());
        }),
        PTL::parallel_stage([](const Chunk& chunk) { return sum_buffer(chunk.buffer); }),
        PTL::serial_stage([&](std::int64_t total) { totals.push_back(total); }));
    EXPECT_THAT(totals, ElementsAre(50'000, 100'000, 150'000, 200'000));
}

}  // namespace
}  // namespace test
