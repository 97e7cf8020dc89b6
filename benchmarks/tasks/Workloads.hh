// The rows of bench-tasks, as templates over a `Library` adapter.
//
// In addition to the group functions that Recursions.hh requires, `Library` has:
//   run_task(function)   calls `function` where it can create groups, and returns its result;
//   submit_fill(fill)    submits the tasks of `fill` from an external thread, and waits for them;
//   post_task(function)  submits `function` to a worker, and returns without waiting.
// If `Library` has a static `multiply_matrices`, that replaces the recursive matrix product.
#pragma once

#include "benchmarks/harness/Benchmark.hh"
#include "benchmarks/harness/Environment.hh"
#include "benchmarks/tasks/Fills.hh"
#include "benchmarks/tasks/Recursions.hh"
#include "benchmarks/tasks/SubmitterThreads.hh"

#include <algorithm>
#include <format>
#include <future>
#include <utility>

namespace bench {

void add_openmp_tasks(int thread_count);
void add_ptl_tasks(int thread_count);
void add_taskflow_tasks(int thread_count);
void add_tbb_tasks(int thread_count);

// The PTL interfaces other than task groups, as they appear in row names.
inline constexpr const char* invoke_interface = "parallel_invoke";
inline constexpr const char* future_interface = "async and get";
inline constexpr const char* coroutine_interface = "coroutines";

template <class Library>
class TaskWorkloads {
public:
    TaskWorkloads(const char* library_name, int thread_count, const char* table = "task-groups")
        : runner_{library_name, thread_count}, table_(table) {}

    void add_all() const {
        for (const int n : {22, 34}) add_fibonacci(n, compute_fibonacci<Library>);
        add_unbalanced_trees(sum_weights<Library, UnbalancedNode>);
        add_small_closures(fill_from_main_thread, fill_from_task);
        for (const std::size_t count : {250UZ, 50'000UZ}) add_concurrent_submitters(count);
        for (const std::size_t count : {100UZ, 100'000UZ}) add_cancellation(count);
        add_openmp_subset();
        add_task_after_idle();
    }

    /// Registers the rows that also run on OpenMP.
    void add_openmp_subset() const {
        add_tree_searches();
        add_large_closures<128>();
        add_large_closures<2048>();
        add_matrix_products();
        add_burst_after_idle();
        if (runner_.thread_count == get_cpu_count()) {
            const TaskWorkloads oversubscribed(runner_.library_name, 2 * get_cpu_count(),
                                               "oversubscribed");
            oversubscribed.add_tree_searches();
            oversubscribed.add_fill("tasks of 2 µs from the main thread", 64, steps_in_2_us,
                                    fill_from_main_thread);
            oversubscribed.add_matrix_products();
        }
    }

    void add_fibonacci(int n, long (*compute)(int)) const {
        add_fibonacci_row(std::format("Fibonacci({}), one task per call", n), n, compute);
    }

    /// Registers the Fibonacci rows of `interface` in the table of futures.
    template <class Result>
    void add_fibonacci_by(const char* interface, Result (*compute)(int)) const {
        const TaskWorkloads futures(runner_.library_name, runner_.thread_count, "futures");
        for (const int n : {16, 28})
            futures.add_fibonacci_row(std::format("Fibonacci({}) by {}", n, interface), n, compute);
    }

    void add_unbalanced_trees(long (*sum)(UnbalancedNode)) const {
        for (const auto& [height, node_count] : {std::pair{7, 12'070L}, {12, 6'310'917L}}) {
            add_recursion(
                std::format("Unbalanced tree of height {}, one task per node", height), node_count,
                node_count, sum,
                UnbalancedNode{.seed = UnbalancedNode::max_child_count, .height = height});
        }
    }

    /// Registers the flat workloads. Both parameters are called as `function(library, fill)`.
    void add_small_closures(auto from_main_thread, auto from_task) const {
        for (const std::size_t count : {10'000UZ, 1'000'000UZ})
            add_fill("tiny tasks from the main thread", count, 1, from_main_thread);
        add_fill("tiny tasks from a task", 1'000'000, 1, from_task);
        for (const std::size_t count : {64UZ, 1000UZ})
            add_fill("tasks of 2 µs from the main thread", count, steps_in_2_us, from_main_thread);
        add_fill("tasks of 2 µs from a task", 64, steps_in_2_us, from_task);
        add_fill("tasks of 20 µs from a task", 16, 10 * steps_in_2_us, from_task);
    }

private:
    using Clock = std::chrono::steady_clock;

    static constexpr int steps_in_2_us = 1200;

    static constexpr auto fill_from_main_thread = [](auto& library, auto fill) {
        library.submit_fill(fill);
    };
    static constexpr auto fill_from_task = [](auto& library, auto fill) {
        library.run_task([fill] { run_fill<Library>(Library::make_group(), fill); });
    };

    Row make_task_row(const std::string& name, std::size_t task_count) const {
        return {.table = table_, .name = name, .unit = ns_per_task, .item_count = task_count};
    }

    template <class Result, class Input>
    void add_recursion(const std::string& name, long task_count, long expected,
                       Result (*compute)(Input), Input input) const {
        const auto run = [=](Library& library, benchmark::State& state) {
            return time_and_verify(
                state, expected, [&] { return library.run_task([&] { return compute(input); }); });
        };
        runner_.add_benchmark(make_task_row(name, static_cast<std::size_t>(task_count)), run);
    }

    template <class Result>
    void add_fibonacci_row(const std::string& name, int n, Result (*compute)(int)) const {
        long value = 0;
        long next = 1;
        for (int i = 0; i < n; ++i) value = std::exchange(next, next + value);
        add_recursion(name, next - 1, value, compute, n);
    }

    void add_tree_searches() const {
        const auto count_solutions = sum_weights<Library, QueensNode>;
        add_recursion("8 queens, one task per placement", 2056, 92, count_solutions,
                      QueensNode::make_empty_board(8));
        add_recursion("12 queens, one task per placement", 856'188, 14'200, count_solutions,
                      QueensNode::make_empty_board(12));
        for (const auto& [height, leaf_count] : {std::pair{3, 1000L}, {6, 1'000'000L}}) {
            add_recursion(std::format("Ten-way tree of height {}, one task per node", height),
                          leaf_count * 10 / 9, leaf_count * (leaf_count - 1) / 2,
                          sum_weights<Library, TenWayNode>,
                          TenWayNode{.index_in_level = 0, .height = height});
        }
    }

    static void multiply_matrices(Library& library, MatrixProduct& product) {
        const MatrixProduct::Range whole = product.start_run();
        if constexpr (requires { Library::multiply_matrices; }) {
            Library::multiply_matrices(product, whole.side);
        } else {
            library.run_task([&] { multiply_recursively<Library>(product, whole); });
        }
    }

    void add_matrix_products() const {
        for (const unsigned side : {128U, 512U, 1024U}) {
            const Row row{.table = table_,
                          .name = std::format("Product of {0} × {0} matrices", side),
                          .unit = microseconds};
            runner_.add_benchmark(row, [side](Library& library, benchmark::State& state) {
                MatrixProduct product(side);
                time_iterations(state, [&] { multiply_matrices(library, product); });
                return product.is_correct();
            });
        }
    }

    /// Registers the row "`task_count` `description`", which times `submit(library, fill)`.
    template <class FillType = Fill>
    void add_fill(const std::string& description, std::size_t task_count, int step_count,
                  auto submit) const {
        const Row row = make_task_row(format_count(task_count) + ' ' + description, task_count);
        runner_.add_benchmark(row, [=](Library& library, benchmark::State& state) {
            std::vector<std::uint64_t> values(task_count);
            // The warm-up stores wrong values, so the check fails if a timed task does not run.
            submit(library, FillType{Fill{.values = values, .step_count = step_count + 1}});
            const Fill fill{.values = values, .step_count = step_count};
            while (state.KeepRunning()) submit(library, FillType{fill});
            return fill.is_correct();
        });
    }

    template <std::size_t Bytes>
    void add_large_closures() const {
        using FillType = LargeClosureFill<Bytes>;
        const std::string closures = "closures of " + format_bytes(Bytes);
        add_fill<FillType>(closures + " from the main thread", 10'000, 1, fill_from_main_thread);
        add_fill<FillType>(closures + " from a task", 10'000, 1, fill_from_task);
    }

    /// Registers a row in which a task spawns `task_count` tasks and immediately cancels the group.
    void add_cancellation(std::size_t task_count) const {
        const Row row = make_task_row(
            std::format("Submit and cancel {} tasks", format_count(task_count)), task_count);
        runner_.add_benchmark(row, [task_count](Library& library, benchmark::State& state) {
            std::vector<std::uint64_t> values(task_count);
            const Fill fill{.values = values, .step_count = 10 * steps_in_2_us};
            time_iterations(state, [&] {
                library.run_task([fill] {
                    auto group = Library::make_group();
                    for (std::size_t i = 0; i < fill.get_task_count(); ++i)
                        Library::spawn(group, fill.make_task(i));
                    group.cancel();
                    Library::wait(group);
                });
            });
            return fill.is_correct_where_set();
        });
    }

    void add_concurrent_submitters(std::size_t tasks_per_thread) const {
        constexpr std::size_t submitter_count = SubmitterThreads::thread_count;
        const Row row = make_task_row(std::format("{} threads that submit {} tiny tasks each",
                                                  submitter_count, format_count(tasks_per_thread)),
                                      submitter_count * tasks_per_thread);
        runner_.add_benchmark(row, [=](Library& library, benchmark::State& state) {
            std::vector arrays(submitter_count, std::vector<std::uint64_t>(tasks_per_thread));
            SubmitterThreads submitters;
            int step_count = 2;  // The warm-up stores wrong values.
            time_iterations(state, [&] {
                submitters.run_job([&](std::size_t i) {
                    library.submit_fill(Fill{.values = arrays[i], .step_count = step_count});
                });
                step_count = 1;
            });
            return std::ranges::all_of(arrays, [](auto& values) {
                return Fill{.values = values, .step_count = 1}.is_correct();
            });
        });
    }

    /// Registers a row that sleeps for 5 ms, calls `work(library, is_correct)`, and measures from
    /// that call to the time point that it returns. The CPU time includes the sleep, and therefore
    /// the time for which workers spin before they park.
    void add_after_idle(const char* name, auto work) const {
        const Row row{.table = table_, .name = name, .unit = microseconds, .iteration_count = 20};
        runner_.add_benchmark(row, [work](Library& library, benchmark::State& state) {
            bool is_correct = true;
            work(library, is_correct);
            Clock::duration total{};
            while (state.KeepRunning()) {
                std::this_thread::sleep_for(std::chrono::milliseconds(5));
                const Clock::time_point start = Clock::now();
                total += work(library, is_correct) - start;
            }
            set_wall_time(state, total);
            return is_correct;
        });
    }

    void add_task_after_idle() const {
        const auto start_task = [](Library& library, bool& is_correct) {
            const auto started = std::make_shared<std::promise<Clock::time_point>>();
            library.post_task([started, &is_correct, caller_id = std::this_thread::get_id()] {
                is_correct &= std::this_thread::get_id() != caller_id;
                started->set_value(Clock::now());
            });
            return started->get_future().get();
        };
        add_after_idle("Start of one task after 5 ms idle", start_task);
    }

    void add_burst_after_idle() const {
        const auto run_burst = [](Library& library, bool& is_correct) {
            std::array<std::uint64_t, 256> values{};
            const Fill fill{.values = values, .step_count = steps_in_2_us};
            library.submit_fill(fill);
            const Clock::time_point end = Clock::now();
            is_correct &= fill.is_correct();
            return end;
        };
        add_after_idle("Completion of 256 tasks of 2 µs after 5 ms idle", run_burst);
    }

    LibraryRunner<Library> runner_;
    const char* table_;
};

}  // namespace bench
