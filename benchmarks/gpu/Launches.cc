// Tiny kernels, launched through `gpu::submit` and directly.

#include "benchmarks/gpu/CounterKernel.hh"
#include "benchmarks/harness/Benchmark.hh"

#include <PTL/PTL.hh>
#include <PTL/gpu.hh>

namespace bench {
namespace {

namespace gpu = PTL::gpu;

PTL::Future<void> submit_kernel() {
    return gpu::submit("increment",
                       [](gpu::Context& context) { launch_counter_kernel(context.stream()); });
}

bool run_independent_with_ptl() {
    PTL::TaskGroup<void> group(&PTL::default_pool());
    for (std::size_t i = 0; i < independent_kernel_count; ++i) group.exec(submit_kernel);
    group.join();
    return take_kernel_count() == independent_kernel_count;
}

bool run_independent_with_cuda() {
    run_on_all_threads([thread_count = get_thread_count()](std::size_t thread_index) {
        for (std::size_t i = thread_index; i < independent_kernel_count; i += thread_count)
            launch_counter_kernel(get_stream(thread_index));
        synchronize_stream(get_stream(thread_index));
    });
    return take_kernel_count() == independent_kernel_count;
}

/// Submits a kernel whose continuation increments `round_count` on the CPU and submits the next.
PTL::Future<void> submit_alternating_chain(std::size_t& round_count) {
    return submit_kernel().then([&round_count] {
        if (++round_count < sequential_kernel_count) return submit_alternating_chain(round_count);
        return submit_kernel();
    });
}

bool run_alternation_with_ptl() {
    std::size_t round_count = 1;
    PTL::TaskGroup<void> group(&PTL::default_pool());
    group.exec([&] { return submit_alternating_chain(round_count); });
    group.join();
    return take_kernel_count() == round_count && round_count == sequential_kernel_count;
}

bool run_round_trips_with_ptl() {
    PTL::TaskGroup<void> group(&PTL::default_pool());
    group.exec([] {
        for (std::size_t i = 0; i < sequential_kernel_count; ++i) submit_kernel().get();
    });
    group.join();
    return take_kernel_count() == sequential_kernel_count;
}

bool run_round_trips_with_cuda() {
    for (std::size_t i = 0; i < sequential_kernel_count; ++i) {
        launch_counter_kernel(get_stream(0));
        synchronize_stream(get_stream(0));
    }
    return take_kernel_count() == sequential_kernel_count;
}

}  // namespace

void add_launches() {
    const Row independent = make_independent_kernels_row();
    add_gpu_benchmark(independent, ptl_library_name, [] { return run_independent_with_ptl; });
    add_gpu_benchmark(independent, "Direct launches", [] { return run_independent_with_cuda; });

    const Row round_trip{.table = "gpu-latency",
                         .name = "Tiny kernel by submit and get",
                         .unit = microseconds,
                         .item_count = sequential_kernel_count};
    add_gpu_benchmark(round_trip, ptl_library_name, [] { return run_round_trips_with_ptl; });
    add_gpu_benchmark(round_trip, "Launch and synchronize",
                      [] { return run_round_trips_with_cuda; });

    add_gpu_benchmark(make_alternation_row(), ptl_library_name,
                      [] { return run_alternation_with_ptl; });
}

}  // namespace bench
