#include "benchmarks/harness/Options.hh"

#include "benchmarks/harness/Benchmark.hh"
#include "benchmarks/harness/Environment.hh"

#include <CLI/CLI.hpp>

#include <algorithm>
#include <format>
#include <regex>
#include <stdexcept>

namespace bench {
namespace {

constexpr int max_scaling_thread_count = 16;

/// Returns an error message if `pattern` is not a regular expression, and otherwise "".
std::string validate_regex(const std::string& pattern) try {
    [[maybe_unused]] const std::regex compiled(pattern);
    return "";
} catch (const std::regex_error& error) {
    return std::format("\"{}\" is not a regular expression ({})", pattern, error.what());
}

std::set<int> get_default_thread_counts(const Options& options) {
    if (options.measures_memory) return {get_cpu_count()};
    if (!options.measures_scaling) return {2, get_cpu_count()};
    std::set<int> counts;
    const int max_count = std::min(max_scaling_thread_count, get_cpu_count());
    for (int count = 1; count <= max_count; count *= 2) counts.insert(count);
    return counts;
}

}  // namespace

std::optional<Options> parse_options(int argc, char** argv, const Suite& suite) {
    Options options;
    CLI::App app("Measures PTL and its baselines on the same workloads, and checks the results.");
    app.add_flag("--list", options.lists_benchmarks,
                 "Print each selected benchmark as table/workload/library, and exit");
    const CLI::Option* const filter =
        app.add_option("--filter", options.filter,
                       "Run only benchmarks whose table/workload/library matches this regex")
            ->check(validate_regex);
    app.add_option("--exclude", options.exclude, "Skip benchmarks that match this regex")
        ->check(validate_regex);
    app.add_flag("--ptl-only", options.is_ptl_only, "Skip the baselines");
    app.add_option("--threads", options.thread_counts,
                   "Comma-separated thread counts; by default 2 and the number of CPUs")
        ->delimiter(',')
        ->check(CLI::Range(1, 1024));
    const CLI::Option* const repetitions =
        app.add_option("--repetitions", options.repetition_count, "Samples per benchmark")
            ->check(CLI::Range(1, 1000))
            ->capture_default_str();
    const CLI::Option* const min_time =
        app.add_option("--min-time", options.min_seconds, "Minimum seconds per sample")
            ->check(CLI::Range(1e-6, 60.0))
            ->capture_default_str();
    bool is_quick = false;
    app.add_flag("--quick", is_quick, "Default to 3 repetitions of 0.03 seconds");
    CLI::Option* const scaling =
        app.add_flag("--scaling", options.measures_scaling,
                     "Time a few workloads, or those of --filter, on 1, 2, 4, 8 and 16 threads");
    app.add_flag("--memory", options.measures_memory,
                 "Measure the peak memory of a few workloads, or of those of --filter")
        ->excludes(scaling);
    app.add_option("--output", options.output_path, "Write the results to this JSON file");
    app.add_option("--child-benchmark", options.child_benchmark_index)->group("");  // Hidden.

    try {
        app.parse(argc, argv);
    } catch (const CLI::Success& request) {
        app.exit(request);
        return std::nullopt;
    } catch (const CLI::ParseError& error) {
        throw std::invalid_argument(std::format("{}; see --help", error.what()));
    }

    if (is_quick && !*repetitions) options.repetition_count = 3;
    if (is_quick && !*min_time) options.min_seconds = 0.03;
    if (options.measures_scaling && !*filter) options.filter = suite.scaling_filter;
    if (options.measures_memory && !*filter) options.filter = suite.memory_filter;
    if (options.thread_counts.empty()) options.thread_counts = get_default_thread_counts(options);
    return options;
}

std::string make_child_arguments(const Options& options, std::size_t benchmark_index) {
    std::string arguments =
        std::format("--child-benchmark={} --repetitions=1 --min-time=0.001", benchmark_index);
    // With the same thread counts, the child registers the same benchmarks in the same order.
    for (const int count : options.thread_counts) arguments += std::format(" --threads={}", count);
    return arguments;
}

}  // namespace bench
