#include "benchmarks/tasks/Workloads.hh"

#include <taskflow/taskflow.hpp>

namespace bench {
namespace {

struct Taskflow {
    static inline tf::Executor* current_executor = nullptr;

    explicit Taskflow(int thread_count) : executor(static_cast<std::size_t>(thread_count)) {
        current_executor = &executor;
    }

    static tf::TaskGroup make_group() { return current_executor->task_group(); }
    static void spawn(tf::TaskGroup& group, auto function) {
        group.silent_async(std::move(function));
    }
    static void wait(tf::TaskGroup& group) { group.corun(); }

    auto run_task(auto function) { return executor.async(function).get(); }
    void post_task(auto function) { executor.silent_async(function); }

    /// Submits directly to the executor, because only its workers can create a group.
    void submit_fill(auto fill) {
        for (std::size_t i = 0; i < fill.get_task_count(); ++i)
            executor.silent_async(fill.make_task(i));
        executor.wait_for_all();
    }

    tf::Executor executor;
};

}  // namespace

void add_taskflow_tasks(int thread_count) {
    record_environment("Taskflow", tf::version());
    const TaskWorkloads<Taskflow> workloads("Taskflow", thread_count);
    workloads.add_all();
    // Taskflow recurses with groups, because a wait for one of its futures blocks the worker.
    for (const char* const interface : {invoke_interface, future_interface, coroutine_interface})
        workloads.add_fibonacci_by(interface, compute_fibonacci<Taskflow>);
}

}  // namespace bench
