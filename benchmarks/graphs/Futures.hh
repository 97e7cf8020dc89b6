// The rows for futures. The main thread submits tasks while the earlier ones already run.
#pragma once

#include "benchmarks/graphs/Workloads.hh"

#include <format>
#include <numeric>

namespace bench {

inline std::uint64_t sum_values(const std::vector<std::uint64_t>& values) {
    return std::reduce(values.begin(), values.end());
}

template <class Future>
std::uint64_t sum_futures(std::vector<Future> futures) {
    std::uint64_t sum = 0;
    for (Future& future : futures) sum += future.get();
    return sum;
}

inline Row make_future_row(const std::string& name, std::size_t task_count) {
    return {.table = "futures", .name = name, .unit = ns_per_task, .item_count = task_count};
}

/// `sum(library, count)` must return the sum of `hash_bits(i)` for all `i` below `count`, with one
/// task for each term.
template <class Library>
void add_sum_row(LibraryRunner<Library> runner, const std::string& name, std::size_t count,
                 auto sum) {
    const auto run = [=](Library& library, benchmark::State& state) {
        std::uint64_t expected = 0;
        for (std::size_t i = 0; i < count; ++i) expected += hash_bits(i);
        return time_and_verify(state, expected, [&] { return std::invoke(sum, library, count); });
    };
    runner.add_benchmark(make_future_row(name, count), run);
}

template <class Library>
void add_get_rows(LibraryRunner<Library> runner, auto sum) {
    for (const std::size_t count : {1UZ, 100UZ, 100'000UZ}) {
        add_sum_row(runner, std::format("async and get, {} at a time", format_count(count)), count,
                    sum);
    }
}

template <class Library>
void add_when_all_rows(LibraryRunner<Library> runner, auto sum) {
    for (const std::size_t count : {100UZ, 100'000UZ})
        add_sum_row(runner, std::format("when_all of {} futures", format_count(count)), count, sum);
}

/// `make_dag(side)` must return a DAG of `side` squared nodes, and `run_dag(library, dag)` must
/// run each node once.
template <class Library>
void add_dag_rows(LibraryRunner<Library> runner, const char* shape, const char* interface,
                  auto run_dag, Dag (*make_dag)(std::uint32_t)) {
    for (const std::uint32_t side : {10U, 200U}) {
        const std::uint32_t node_count = side * side;
        const auto run = [=](Library& library, benchmark::State& state) {
            Dag dag = make_dag(side);
            time_iterations(state, [&] {
                ++dag.run_index;
                std::invoke(run_dag, library, dag);
            });
            return dag.verify_values();
        };
        const std::string name =
            std::format("{} of {} futures by {}", shape, format_count(node_count), interface);
        runner.add_benchmark(make_future_row(name, node_count), run);
    }
}

template <class Library>
void add_chain_rows(LibraryRunner<Library> runner, auto run_dag) {
    add_dag_rows(runner, "Chain", "then", run_dag,
                 [](std::uint32_t side) { return Dag::make_chain(side * side); });
}

/// `Library::sum_by_get` adds the terms on the main thread, and `Library::sum_by_when_all` in a
/// final task. `Library::run_chain` and `Library::run_with_dependencies` run a `Dag` once.
template <class Library>
void add_futures(LibraryRunner<Library> runner) {
    add_get_rows(runner, &Library::sum_by_get);
    add_when_all_rows(runner, &Library::sum_by_when_all);
    add_chain_rows(runner, &Library::run_chain);
    add_dag_rows(runner, "Wavefront", "after", &Library::run_with_dependencies,
                 [](std::uint32_t side) { return Dag::make_wavefront(side, 0); });
}

}  // namespace bench
