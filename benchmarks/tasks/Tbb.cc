#include "benchmarks/harness/TbbArena.hh"
#include "benchmarks/tasks/Workloads.hh"

#include <tbb/parallel_invoke.h>
#include <tbb/task_group.h>
#include <tbb/version.h>

namespace bench {
namespace {

struct Tbb : TbbArena {
    using TbbArena::TbbArena;

    static tbb::task_group make_group() { return {}; }
    static void spawn(tbb::task_group& group, const auto& function) { group.run(function); }
    static void wait(tbb::task_group& group) { group.wait(); }

    auto run_task(auto function) { return arena.execute(function); }
    void post_task(const auto& function) { arena.enqueue(function); }

    /// A thread other than the main thread uses its implicit arena, because it would have to wait
    /// for a slot in `arena`.
    void submit_fill(auto fill) {
        const auto spawn_all = [fill] { run_fill<Tbb>(make_group(), fill); };
        std::this_thread::get_id() == main_thread_id ? run_task(spawn_all) : spawn_all();
    }

    std::thread::id main_thread_id = std::this_thread::get_id();
};

long compute_fibonacci_by_invoke(int n) {
    if (n < 2) return n;
    long first = 0;
    long second = 0;
    tbb::parallel_invoke([&] { first = compute_fibonacci_by_invoke(n - 1); },
                         [&] { second = compute_fibonacci_by_invoke(n - 2); });
    return first + second;
}

}  // namespace

void add_tbb_tasks(int thread_count) {
    record_environment("oneTBB", TBB_runtime_version());
    const TaskWorkloads<Tbb> workloads("oneTBB", thread_count);
    workloads.add_all();
    workloads.add_fibonacci_by(invoke_interface, compute_fibonacci_by_invoke);
    // oneTBB has neither futures nor coroutines, so an application would use groups.
    workloads.add_fibonacci_by(future_interface, compute_fibonacci<Tbb>);
    workloads.add_fibonacci_by(coroutine_interface, compute_fibonacci<Tbb>);
}

}  // namespace bench
