// Compares the PTL 3 interface with the original PTL.

#include "benchmarks/harness/Benchmark.hh"
#include "benchmarks/ptl3/Workloads.hh"

int main(int argc, char** argv) {
    const auto add_benchmarks = [](int thread_count) {
        bench::add_ptl_benchmarks(thread_count);
        bench::add_original_benchmarks(thread_count);
    };
    return bench::run_suite(argc, argv, {.add_benchmarks = add_benchmarks});
}
