// Compares task groups with oneTBB, Taskflow and OpenMP.

#include "benchmarks/tasks/Workloads.hh"

int main(int argc, char** argv) {
    const auto add_benchmarks = [](int thread_count) {
        bench::add_ptl_tasks(thread_count);
        bench::add_openmp_tasks(thread_count);
        bench::add_taskflow_tasks(thread_count);
        bench::add_tbb_tasks(thread_count);
    };
    return bench::run_suite(
        argc, argv,
        {.add_benchmarks = add_benchmarks,
         .scaling_filter = "^task-groups/(12 queens|Product of 512|1,000 tasks of 2)",
         .memory_filter =
             R"(^task-groups/(Fibonacci\(34|Unbalanced tree of height 12|12 queens)"
             R"(|.*1,000,000 .*main|.*50,000|.*2 KiB from the main|Product of 1024))"});
}
