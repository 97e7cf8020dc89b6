// Registration and execution of benchmarks. A benchmark is one library's implementation of a `Row`.
#pragma once

#include "benchmarks/harness/Row.hh"

#include <benchmark/benchmark.h>

#include <chrono>
#include <functional>
#include <string>
#include <utility>

namespace bench {

/// The library under test. A library whose name starts with this, such as "PTL, named groups", is
/// the same workload through another PTL interface. Every other library is a baseline.
inline constexpr const char* ptl_library_name = "PTL";

/// Describes one benchmark program to `run_suite`.
struct Suite {
    /// Registers the benchmarks. It is called once for each value of `--threads`.
    std::function<void(int thread_count)> add_benchmarks;
    const char* scaling_filter = "^$";  ///< The default `--filter` with `--scaling`.
    const char* memory_filter = "^$";   ///< The default `--filter` with `--memory`.
};

/// Parses the command line, runs the selected benchmarks of `suite` and reports their results.
/// Returns the exit status: 0 on success, 1 if a benchmark failed, 2 for an invalid command line or
/// an unwritable output file, and 3 if no benchmark is selected.
int run_suite(int argc, char** argv, const Suite& suite);

/// Runs the iterations of `state`, and returns true if their results are correct.
using TimedFunction = std::function<bool(benchmark::State& state)>;

/// Registers `function` as the implementation of `row` by `library`. Only the first registration
/// of a library for a row and thread count takes effect.
void add_timed_benchmark(const Row& row, const std::string& library, TimedFunction function);

/// Registers a benchmark whose result, in `row.unit`, is the return value of `measure`. It is
/// called once, whatever `--repetitions` is.
void add_measurement(const Row& row, const std::string& library, std::function<double()> measure);

/// Adds a property of the machine or the build, such as a library version, to the results.
void record_environment(const std::string& name, const std::string& value);

/// Registers the benchmarks of one library for one thread count. `Library` is an adapter that owns
/// the library's threads, and is constructed from the thread count.
template <class Library>
struct LibraryRunner {
    LibraryRunner(const char* name, int count) : library_name(name), thread_count(count) {}

    /// Registers `function(library, state)` for `row`. Each repetition gets a new `Library`.
    template <class Function>
    void add_benchmark(Row row, Function function) const {
        row.thread_count = thread_count;
        add_timed_benchmark(row, library_name,
                            [function, count = thread_count](benchmark::State& state) {
                                Library library(count);
                                return function(library, state);
                            });
    }

    const char* library_name;
    int thread_count;
};

/// Calls `work` once as a warm-up, and then once for each timed iteration.
template <class Work>
void time_iterations(benchmark::State& state, Work work) {
    work();
    while (state.KeepRunning()) work();
}

/// Calls `work` once as a warm-up, and then once for each timed iteration. `prepare` is called
/// before each call of `work`, and is not timed.
template <class Work, class Prepare>
void time_iterations(benchmark::State& state, Work work, Prepare prepare) {
    prepare();
    work();
    while (state.KeepRunning()) {
        state.PauseTiming();
        prepare();
        state.ResumeTiming();
        work();
    }
}

/// Times `compute` after a warm-up call. Returns true if every call returned `expected`.
template <class T, class Compute>
bool time_and_verify(benchmark::State& state, T expected, Compute compute) {
    bool is_correct = true;
    time_iterations(state, [&] { is_correct &= compute() == expected; });
    return is_correct;
}

/// Reports `total` as the wall time of all iterations. Their CPU time is still counted in full.
void set_wall_time(benchmark::State& state, std::chrono::duration<double> total);

/// Throws `std::runtime_error`, which fails the running benchmark, unless `is_correct`.
void check_result(bool is_correct);

}  // namespace bench
