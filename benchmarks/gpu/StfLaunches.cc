// Tiny kernels as CUDASTF tasks.

#include "benchmarks/gpu/CounterKernel.hh"
#include "benchmarks/harness/Benchmark.hh"

#include <cuda/experimental/stf.cuh>

#include <format>

namespace bench {
namespace {

namespace stf = cuda::experimental::stf;

/// Returns the stream pool that all iterations share. It is never destroyed.
stf::async_resources_handle& get_resources() {
    static auto* const handle = new stf::async_resources_handle;
    return *handle;
}

bool run_independent() {
    stf::stream_ctx context(get_resources());
    for (std::size_t i = 0; i < independent_kernel_count; ++i)
        context.task()->*[](cudaStream_t stream) { launch_counter_kernel(stream); };
    context.finalize();
    return take_kernel_count() == independent_kernel_count;
}

bool run_alternation() {
    stf::stream_ctx context(get_resources());
    auto token = context.token();
    std::size_t round_count = 0;
    for (std::size_t i = 0; i < sequential_kernel_count; ++i) {
        context.task(token.rw())->*[](cudaStream_t stream) { launch_counter_kernel(stream); };
        context.host_launch(token.rw())->*[&round_count](auto&&... /*token*/) { ++round_count; };
    }
    context.finalize();
    return take_kernel_count() == round_count && round_count == sequential_kernel_count;
}

}  // namespace

void add_stf_launches() {
    record_environment("CUDASTF", std::format("CCCL {}.{}.{}", CCCL_MAJOR_VERSION,
                                              CCCL_MINOR_VERSION, CCCL_PATCH_VERSION));
    add_gpu_benchmark(make_independent_kernels_row(), "CUDASTF", [] { return run_independent; });
    add_gpu_benchmark(make_alternation_row(), "CUDASTF", [] { return run_alternation; });
}

}  // namespace bench
