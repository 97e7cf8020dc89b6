// Compares the GPU module with CUB, Thrust, CUDASTF, Taskflow and direct CUDA calls.

#include "benchmarks/gpu/Support.hh"
#include "benchmarks/harness/Benchmark.hh"

#include <PTL/gpu.hh>

#include <format>

namespace bench {
namespace {

void add_benchmarks(int /*thread_count*/) {
    namespace gpu = PTL::gpu;
    // Without a device, the benchmarks can still be listed, and each one fails when it runs.
    if (gpu::device_count() != 0)
        record_environment("GPU", gpu::device_info(gpu::this_device()).name);
    record_environment("CUDA",
                       std::format("{}.{}", CUDART_VERSION / 1000, CUDART_VERSION % 1000 / 10));
    add_reductions();
    add_launches();
    add_stf_launches();
    add_taskflow_launches();
    add_loops();
    add_buffers();
    add_tomography();
    add_graphs();
    add_overlap();
    add_copies();
}

}  // namespace
}  // namespace bench

int main(int argc, char** argv) {
    return bench::run_suite(argc, argv, {.add_benchmarks = bench::add_benchmarks});
}
