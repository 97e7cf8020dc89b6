// Tiny kernels as Taskflow tasks, with one stream for each worker.

#include "benchmarks/gpu/CounterKernel.hh"

#include <taskflow/taskflow.hpp>

#include <memory>

namespace bench {
namespace {

/// If `waits_in_each_task` is true, a task completes only when its kernel has, as with PTL.
Iteration prepare_independent(bool waits_in_each_task) {
    return [waits_in_each_task, executor = std::make_shared<tf::Executor>(get_thread_count())] {
        for (std::size_t i = 0; i < independent_kernel_count; ++i) {
            executor->silent_async([&] {
                auto* const stream =
                    get_stream(static_cast<std::size_t>(executor->this_worker_id()));
                launch_counter_kernel(stream);
                if (waits_in_each_task) synchronize_stream(stream);
            });
        }
        executor->wait_for_all();
        for (std::size_t i = 0; i < get_thread_count(); ++i) synchronize_stream(get_stream(i));
        return take_kernel_count() == independent_kernel_count;
    };
}

}  // namespace

void add_taskflow_launches() {
    const Row row = make_independent_kernels_row();
    add_gpu_benchmark(row, "Taskflow, waiting in each task",
                      [] { return prepare_independent(true); });
    add_gpu_benchmark(row, "Taskflow, waiting at the end",
                      [] { return prepare_independent(false); });
}

}  // namespace bench
