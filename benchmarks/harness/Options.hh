// The command line of a benchmark program. `--help` describes each option.
#pragma once

#include <cstddef>
#include <optional>
#include <set>
#include <string>

namespace bench {

struct Suite;

struct Options {
    std::string filter = ".";
    std::string exclude = "^$";
    bool is_ptl_only = false;
    std::set<int> thread_counts;
    int repetition_count = 5;
    double min_seconds = 0.2;
    bool measures_scaling = false;
    bool measures_memory = false;
    bool lists_benchmarks = false;
    std::string output_path;  ///< Empty if no JSON file is written.
    /// Set in a child process of `--memory`, which runs this benchmark and prints its peak memory.
    std::optional<std::size_t> child_benchmark_index;
};

/// Returns the options, or `std::nullopt` after printing the help. `suite` supplies the default
/// filters. Throws `std::invalid_argument` if the command line is invalid.
std::optional<Options> parse_options(int argc, char** argv, const Suite& suite);

/// Returns the arguments with which a child process briefly runs the benchmark that was registered
/// at `benchmark_index`, and then prints its peak memory.
std::string make_child_arguments(const Options& options, std::size_t benchmark_index);

}  // namespace bench
