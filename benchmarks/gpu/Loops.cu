// One loop on the device, timed from the call until the host observes its completion.

#include "benchmarks/gpu/Support.hh"
#include "benchmarks/harness/Benchmark.hh"

#include <PTL/gpu.cuh>

#include <cub/device/device_for.cuh>

namespace bench {
namespace {

namespace gpu = PTL::gpu;

struct Increment {
    std::uint32_t* data;
    __device__ void operator()(std::size_t i) const { ++data[i]; }
};

using LoopFunction = void (*)(std::size_t count, Increment body);

void run_loop_with_ptl(std::size_t count, Increment body) {
    gpu::for_each(count, body).get();
}

void run_loop_with_cub(std::size_t count, Increment body) {
    check_cuda(cub::DeviceFor::Bulk(count, body, get_stream(0)));
    synchronize_stream(get_stream(0));
}

void add_loop(std::size_t count, const char* library, LoopFunction run_loop) {
    const Row row{.table = "gpu-latency",
                  .name = "One for_each of " + format_count(count) + " indices",
                  .unit = microseconds};
    add_timed_benchmark(row, library, [=](benchmark::State& state) {
        gpu::Buffer<std::uint32_t> counters(count);
        check_cuda(cudaMemset(counters.data(), 0, count * sizeof(std::uint32_t)));
        synchronize_stream(nullptr);
        std::size_t pass_count = 0;
        time_iterations(state, [&] {
            run_loop(count, Increment{counters.data()});
            ++pass_count;
        });
        return gpu::sum(counters.data(), count).get() == pass_count * count;
    });
}

}  // namespace

void add_loops() {
    for (const int power : {12, 28}) {
        add_loop(std::size_t{1} << power, ptl_library_name, run_loop_with_ptl);
        add_loop(std::size_t{1} << power, "CUB", run_loop_with_cub);
    }
}

}  // namespace bench
