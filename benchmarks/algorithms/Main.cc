// Compares the parallel algorithms with oneTBB, Taskflow and OpenMP.

#include "benchmarks/algorithms/Workloads.hh"

int main(int argc, char** argv) {
    const auto add_benchmarks = [](int thread_count) {
        bench::add_ptl_algorithms(thread_count);
        bench::add_openmp_algorithms(thread_count);
        bench::add_taskflow_algorithms(thread_count);
        bench::add_tbb_algorithms(thread_count);
    };
    return bench::run_suite(
        argc, argv,
        {.add_benchmarks = add_benchmarks,
         .scaling_filter = "/(Reduction .* rising cost|Sum of 200,003 doubles)"});
}
