// Compares graphs, pipelines and futures with oneTBB and Taskflow.

#include "benchmarks/graphs/Workloads.hh"

int main(int argc, char** argv) {
    const auto add_benchmarks = [](int thread_count) {
        bench::add_ptl_graphs(thread_count);
        bench::add_taskflow_graphs(thread_count);
        bench::add_tbb_graphs(thread_count);
    };
    return bench::run_suite(argc, argv,
                            {.add_benchmarks = add_benchmarks,
                             .scaling_filter = "/Wavefront of 10,000 nodes of 1 µs",
                             .memory_filter = "/async and get, 100,000 at a time"});
}
