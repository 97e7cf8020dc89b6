#include "benchmarks/tasks/Workloads.hh"

#include <PTL/Coroutine.hh>
#include <PTL/PTL.hh>

#include <functional>

namespace bench {
namespace {

using Group = PTL::TaskGroup<void>;

struct Ptl {
    explicit Ptl(int thread_count) : pool(static_cast<std::size_t>(thread_count)) {}

    static Group make_group() { return {}; }
    static void spawn(Group& group, const auto& function) { group.exec(function); }
    static void wait(Group& group) { group.join(); }

    auto run_task(auto function) { return PTL::async(pool, function).get(); }
    void submit_fill(auto fill) { run_fill<Ptl>(Group(&pool), fill); }
    void post_task(auto function) { PTL::async(pool, function); }

    PTL::ThreadPool pool;
};

// These two adapters measure the cost of profiler annotations while no profiler is attached.

struct WithNamedGroups : Ptl {
    struct NamedGroup : Group {
        NamedGroup() { set_name("fibonacci"); }
    };

    static NamedGroup make_group() { return {}; }
};

struct WithProfileRanges : Ptl {
    static void spawn(Group& group, const auto& function) {
        group.exec([function] {
            const PTL::ProfileRange range("fibonacci");
            function();
        });
    }
};

// In these variants each task returns its result, and the group folds the results.

long compute_fibonacci_by_fold(int n) {
    if (n < 2) return n;
    PTL::TaskGroup<long> group(std::plus<>{});
    group.exec([n] { return compute_fibonacci_by_fold(n - 1); });
    return group.join(compute_fibonacci_by_fold(n - 2));
}

long sum_weights_by_fold(UnbalancedNode node) {
    const unsigned child_count = node.get_child_count();
    if (child_count == 0) return UnbalancedNode::get_weight();
    PTL::TaskGroup<long> group(std::plus<>{});
    for (unsigned i = 0; i < child_count; ++i) {
        group.exec([child = node.get_child(i)] { return sum_weights_by_fold(child); });
    }
    return group.join(UnbalancedNode::get_weight());
}

void fill_by_fold(Ptl& library, Fill fill) {
    const auto append = [](std::uint64_t*& next, std::uint64_t value) { *next++ = value; };
    PTL::TaskGroup<std::uint64_t*, std::uint64_t> group(append, &library.pool);
    for (std::size_t i = 0; i < fill.get_task_count(); ++i) {
        group.exec([i, step_count = fill.step_count] { return run_multiply_chain(i, step_count); });
    }
    group.join(fill.values.data());
}

void fill_by_fold_in_task(Ptl& library, Fill fill) {
    library.run_task([&] { fill_by_fold(library, fill); });
}

// Fibonacci numbers through the interfaces other than task groups.

long compute_fibonacci_by_invoke(int n) {
    if (n < 2) return n;
    long first = 0;
    long second = 0;
    PTL::parallel_invoke([&] { first = compute_fibonacci_by_invoke(n - 1); },
                         [&] { second = compute_fibonacci_by_invoke(n - 2); });
    return first + second;
}

long compute_fibonacci_by_futures(int n) {
    if (n < 2) return n;
    PTL::Future<long> first = PTL::async([n] { return compute_fibonacci_by_futures(n - 1); });
    const long second = compute_fibonacci_by_futures(n - 2);
    return first.get() + second;
}

PTL::Future<long> compute_fibonacci_by_coroutines(int n) {
    if (n < 2) co_return n;
    PTL::Future<long> first = PTL::async([n] { return compute_fibonacci_by_coroutines(n - 1); });
    const long second = co_await compute_fibonacci_by_coroutines(n - 2);
    co_return co_await first + second;
}

}  // namespace

void add_ptl_tasks(int thread_count) {
    const TaskWorkloads<Ptl> workloads(ptl_library_name, thread_count);
    workloads.add_all();
    workloads.add_fibonacci_by(invoke_interface, compute_fibonacci_by_invoke);
    workloads.add_fibonacci_by(future_interface, compute_fibonacci_by_futures);
    workloads.add_fibonacci_by(coroutine_interface, compute_fibonacci_by_coroutines);

    const TaskWorkloads<Ptl> folding("PTL, group that folds results", thread_count);
    for (const int n : {22, 34}) folding.add_fibonacci(n, compute_fibonacci_by_fold);
    folding.add_unbalanced_trees(sum_weights_by_fold);
    folding.add_small_closures(fill_by_fold, fill_by_fold_in_task);

    TaskWorkloads<Ptl>("PTL, named groups", thread_count)
        .add_fibonacci(22, compute_fibonacci<WithNamedGroups>);
    TaskWorkloads<Ptl>("PTL, ProfileRange in each task", thread_count)
        .add_fibonacci(22, compute_fibonacci<WithProfileRanges>);
}

}  // namespace bench
