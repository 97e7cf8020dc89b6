#include "benchmarks/harness/Benchmark.hh"

#include "benchmarks/harness/Environment.hh"
#include "benchmarks/harness/Memory.hh"
#include "benchmarks/harness/Options.hh"
#include "benchmarks/harness/Results.hh"

#include <algorithm>
#include <array>
#include <format>
#include <iostream>
#include <regex>
#include <stdexcept>
#include <thread>
#include <vector>

namespace bench {
namespace {

enum ExitStatus { success = 0, benchmark_failed = 1, usage_error = 2, nothing_selected = 3 };

// Counters through which a benchmark passes values to `SampleCollector`.
constexpr const char* item_count_counter = "item count";
constexpr const char* wall_time_counter = "wall time";

/// A registered benchmark. Exactly one of `timed_function` and `measure` is set.
struct Benchmark {
    /// Returns the text that `--filter` and `--exclude` are matched against.
    std::string get_path() const { return std::format("{}/{}/{}", row.table, row.name, library); }

    Row row;
    std::string library;
    TimedFunction timed_function;
    std::function<double()> measure;
};

/// The selected benchmarks of one row and thread count.
using BenchmarkGroup = std::vector<const Benchmark*>;

std::vector<Benchmark> benchmarks;
Environment recorded_environment;
bool has_failed = false;

bool is_same_row(const Row& a, const Row& b) {
    return a.table == b.table && a.name == b.name && a.thread_count == b.thread_count;
}

void add_benchmark(Benchmark added) {
    const auto is_duplicate = [&](const Benchmark& other) {
        return is_same_row(other.row, added.row) && other.library == added.library;
    };
    if (std::ranges::none_of(benchmarks, is_duplicate)) benchmarks.push_back(std::move(added));
}

void report_failure(const Benchmark& failed, const std::exception& error) {
    std::cerr << std::format("{} failed: {}\n", failed.get_path(), error.what());
    has_failed = true;
}

/// Returns the benchmarks that `options` select, grouped by row in order of registration.
std::vector<BenchmarkGroup> select_benchmarks(const Options& options) {
    const std::regex filter(options.filter);
    const std::regex exclude(options.exclude);
    std::vector<BenchmarkGroup> groups;
    for (const Benchmark& candidate : benchmarks) {
        const std::string path = candidate.get_path();
        if (!std::regex_search(path, filter) || std::regex_search(path, exclude)) continue;
        if (options.is_ptl_only && !candidate.library.starts_with(ptl_library_name)) continue;
        const auto group = std::ranges::find_if(groups, [&](const BenchmarkGroup& existing) {
            return is_same_row(existing.front()->row, candidate.row);
        });
        (group == groups.end() ? groups.emplace_back() : *group).push_back(&candidate);
    }
    return groups;
}

/// Receives each repetition from Google Benchmark, and appends it to a `RowResult`.
class SampleCollector final : public benchmark::BenchmarkReporter {
public:
    explicit SampleCollector(RowResult& result) : result_(result) {}

    bool ReportContext(const Context& /*context*/) override { return true; }

    void ReportRuns(const std::vector<Run>& runs) override {
        for (const Run& run : runs) {
            // A failed repetition has no item count.
            const auto items = run.counters.find(item_count_counter);
            if (run.run_type != Run::RT_Iteration || items == run.counters.end()) continue;
            const auto wall_time = run.counters.find(wall_time_counter);
            const double wall_seconds = wall_time == run.counters.end() ? run.real_accumulated_time
                                                                        : wall_time->second.value;
            const Unit& unit = result_.row.unit;
            Samples& samples = result_.libraries[run.run_name.function_name];
            samples.values.push_back(unit.convert(wall_seconds / items->second));
            samples.cpu_values.push_back(unit.convert(run.cpu_accumulated_time / items->second));
        }
    }

private:
    RowResult& result_;
};

void run_repetition(const Benchmark& timed, benchmark::State& state) try {
    // oneTBB's workers outlive their arena and spin, which would count as this library's CPU time.
    std::this_thread::sleep_for(std::chrono::milliseconds(2));
    check_result(timed.timed_function(state));
    state.counters[item_count_counter] =
        static_cast<double>(state.iterations()) * static_cast<double>(timed.row.item_count);
} catch (const std::exception& error) {
    report_failure(timed, error);
    state.SkipWithError(error.what());
}

/// Runs the repetitions of all libraries in `group`, interleaved in random order.
RowResult time_group(const BenchmarkGroup& group, const Options& options) {
    RowResult result{.row = group.front()->row, .libraries = {}};
    benchmark::ClearRegisteredBenchmarks();
    for (const Benchmark* const timed : group) {
        const auto run = [timed](benchmark::State& state) { run_repetition(*timed, state); };
        auto* const registered = benchmark::RegisterBenchmark(timed->library.c_str(), run);
        registered->UseRealTime()->MeasureProcessCPUTime()->Repetitions(options.repetition_count);
        if (timed->row.iteration_count != 0) {
            registered->Iterations(timed->row.iteration_count);
        } else {
            registered->MinTime(options.min_seconds);
        }
    }
    SampleCollector collector(result);
    benchmark::RunSpecifiedBenchmarks(&collector);
    return result;
}

/// Takes one sample for each library in `group`, by calling `measure(benchmark)`.
RowResult measure_group(const BenchmarkGroup& group, const Row& row, const auto& measure) {
    RowResult result{.row = row, .libraries = {}};
    for (const Benchmark* const measured : group) {
        try {
            const double value = measure(*measured);
            result.libraries[measured->library].values.push_back(value);
        } catch (const std::exception& error) {
            report_failure(*measured, error);
        }
    }
    return result;
}

RowResult run_group(const BenchmarkGroup& group, const Options& options) {
    Row row = group.front()->row;
    if (group.front()->measure) {
        return measure_group(group, row,
                             [](const Benchmark& measured) { return measured.measure(); });
    }
    if (options.measures_memory) {
        row.table = "peak-memory";
        row.unit = {.name = "MiB"};
        return measure_group(group, row, [&](const Benchmark& measured) {
            const auto index = static_cast<std::size_t>(&measured - benchmarks.data());
            return measure_child_peak_memory(make_child_arguments(options, index));
        });
    }
    RowResult result = time_group(group, options);
    if (options.measures_scaling) result.row.table = "scaling";
    return result;
}

void initialize_google_benchmark() {
    static std::string program = "benchmark";
    static std::string flag = "--benchmark_enable_random_interleaving=true";
    static std::array arguments{program.data(), flag.data()};
    int argument_count = arguments.size();
    benchmark::Initialize(&argument_count, arguments.data());
}

void print_paths(const std::vector<BenchmarkGroup>& groups) {
    std::vector<std::string> paths;
    for (const BenchmarkGroup& group : groups) {
        for (const Benchmark* const listed : group) {
            const std::string path = listed->get_path();
            if (!std::ranges::contains(paths, path)) std::cout << paths.emplace_back(path) << '\n';
        }
    }
}

void run_groups(const std::vector<BenchmarkGroup>& groups, const Options& options) {
    Results results{.environment = query_environment(), .rows = {}};
    results.environment.insert(recorded_environment.begin(), recorded_environment.end());
    // The file is written before the first row, so that an invalid path fails immediately, and
    // after each row, so that an interrupted run keeps the completed rows.
    const auto save_results = [&] {
        if (!options.output_path.empty()) write_json(results, options.output_path);
    };
    save_results();
    for (const BenchmarkGroup& group : groups) {
        print_row(results.rows.emplace_back(run_group(group, options)));
        save_results();
    }
}

}  // namespace

int run_suite(int argc, char** argv, const Suite& suite) try {
    const std::optional<Options> options = parse_options(argc, argv, suite);
    if (!options) return success;
    for (const int thread_count : options->thread_counts) suite.add_benchmarks(thread_count);
    initialize_google_benchmark();

    if (options->child_benchmark_index) {
        time_group({&benchmarks.at(*options->child_benchmark_index)}, *options);
        std::cout << get_peak_memory_mib() << '\n';
        return has_failed ? benchmark_failed : success;
    }

    const std::vector<BenchmarkGroup> groups = select_benchmarks(*options);
    if (groups.empty()) {
        std::cerr << argv[0] << ": the options select no benchmark; --list shows all of them\n";
        return nothing_selected;
    }
    options->lists_benchmarks ? print_paths(groups) : run_groups(groups, *options);
    return has_failed ? benchmark_failed : success;
} catch (const std::exception& error) {
    std::cerr << argv[0] << ": " << error.what() << '\n';
    return usage_error;
}

void add_timed_benchmark(const Row& row, const std::string& library, TimedFunction function) {
    add_benchmark(
        {.row = row, .library = library, .timed_function = std::move(function), .measure = {}});
}

void add_measurement(const Row& row, const std::string& library, std::function<double()> measure) {
    add_benchmark(
        {.row = row, .library = library, .timed_function = {}, .measure = std::move(measure)});
}

void record_environment(const std::string& name, const std::string& value) {
    recorded_environment[name] = value;
}

void set_wall_time(benchmark::State& state, std::chrono::duration<double> total) {
    state.counters[wall_time_counter] = total.count();
}

void check_result(bool is_correct) {
    if (!is_correct) throw std::runtime_error("the computed result differs from the expected one");
}

}  // namespace bench
