// Graphs of tiny kernels, as a `PTL::Graph` and as a manually captured CUDA graph. Kernel `i`
// belongs to chain `i % chain_count`.

#include "benchmarks/gpu/CounterKernel.hh"
#include "benchmarks/harness/Benchmark.hh"

#include <PTL/PTL.hh>
#include <PTL/gpu.hh>

#include <format>

namespace bench {
namespace {

constexpr std::size_t kernel_count = 1000;

Iteration prepare_ptl_graph(std::size_t chain_count, PTL::Graph graph) {
    std::vector<PTL::Graph::Node> nodes;
    for (std::size_t i = 0; i < kernel_count; ++i) {
        nodes.push_back(
            graph.add([](PTL::gpu::Context& context) { launch_counter_kernel(context.stream()); }));
        if (i >= chain_count) nodes[i - chain_count].precede(nodes[i]);
    }
    return [shared = std::make_shared<PTL::Graph>(std::move(graph))] {
        shared->run(PTL::default_pool()).get();
        return take_kernel_count() == kernel_count;
    };
}

Iteration prepare_cuda_graph(std::size_t chain_count) {
    cudaEvent_t event = nullptr;
    check_cuda(cudaEventCreateWithFlags(&event, cudaEventDisableTiming));
    const auto order_streams = [event](std::size_t from, std::size_t to) {
        check_cuda(cudaEventRecord(event, get_stream(from)));
        check_cuda(cudaStreamWaitEvent(get_stream(to), event));
    };
    check_cuda(cudaStreamBeginCapture(get_stream(0), cudaStreamCaptureModeThreadLocal));
    for (std::size_t chain = 1; chain < chain_count; ++chain) order_streams(0, chain);
    for (std::size_t i = 0; i < kernel_count; ++i)
        launch_counter_kernel(get_stream(i % chain_count));
    for (std::size_t chain = 1; chain < chain_count; ++chain) order_streams(chain, 0);
    cudaGraph_t graph = nullptr;
    check_cuda(cudaStreamEndCapture(get_stream(0), &graph));
    cudaGraphExec_t handle = nullptr;
    check_cuda(cudaGraphInstantiateWithFlags(&handle, graph));
    check_cuda(cudaGraphDestroy(graph));
    check_cuda(cudaEventDestroy(event));
    return [executable = std::shared_ptr<CUgraphExec_st>(handle, cudaGraphExecDestroy)] {
        check_cuda(cudaGraphLaunch(executable.get(), get_stream(0)));
        synchronize_stream(get_stream(0));
        return take_kernel_count() == kernel_count;
    };
}

}  // namespace

void add_graphs() {
    for (const std::size_t chain_count : {1UZ, std::min(8UZ, get_thread_count())}) {
        const Row row{
            .table = "gpu-graphs",
            .name = std::format("Graph of {} tiny kernels in {} {}", format_count(kernel_count),
                                chain_count, chain_count == 1 ? "chain" : "chains"),
            .unit = us_per_kernel,
            .item_count = kernel_count};
        add_gpu_benchmark(row, ptl_library_name, [=] {
            return prepare_ptl_graph(chain_count, PTL::Graph(PTL::Graph::repeatable));
        });
        add_gpu_benchmark(row, "PTL, graph not marked repeatable",
                          [=] { return prepare_ptl_graph(chain_count, PTL::Graph()); });
        add_gpu_benchmark(row, "Manually captured CUDA graph",
                          [=] { return prepare_cuda_graph(chain_count); });
    }
}

}  // namespace bench
