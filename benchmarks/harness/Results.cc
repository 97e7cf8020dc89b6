#include "benchmarks/harness/Results.hh"

#include <nlohmann/json.hpp>

#include <algorithm>
#include <cerrno>
#include <cmath>
#include <format>
#include <fstream>
#include <iostream>
#include <system_error>

namespace bench {
namespace {

using Json = nlohmann::ordered_json;

/// Returns the quantile of `values` at `fraction`, interpolating linearly between neighbors.
double compute_quantile(std::vector<double> values, double fraction) {
    std::ranges::sort(values);
    const double position = fraction * static_cast<double>(values.size() - 1);
    const auto lower = static_cast<std::size_t>(position);
    const std::size_t upper = std::min(lower + 1, values.size() - 1);
    return std::lerp(values[lower], values[upper], position - static_cast<double>(lower));
}

double compute_median(const std::vector<double>& values) {
    return compute_quantile(values, 0.5);
}

/// Returns the interquartile range of `values` as a fraction of their median.
double compute_spread(const std::vector<double>& values) {
    const double range = compute_quantile(values, 0.75) - compute_quantile(values, 0.25);
    return range == 0 ? 0 : range / compute_median(values);
}

Json convert_to_json(const RowResult& result) {
    Json libraries = Json::object();
    for (const auto& [library, samples] : result.libraries) {
        libraries[library] = {{"median", compute_median(samples.values)},
                              {"spread", compute_spread(samples.values)},
                              {"samples", samples.values},
                              {"cpu_samples", samples.cpu_values}};
    }
    const Row& row = result.row;
    return {{"table", row.table},
            {"name", row.name},
            {"thread_count", row.thread_count},
            {"unit", row.unit.name},
            {"higher_is_better", row.unit.is_rate},
            {"libraries", libraries}};
}

}  // namespace

void print_row(const RowResult& result) {
    const Row& row = result.row;
    std::cout << row.name;
    if (row.thread_count != 0) std::cout << std::format(" (threads: {})", row.thread_count);
    std::cout << '\n';
    for (const auto& [library, samples] : result.libraries) {
        std::cout << std::format("  {:<48}{:>12.3f} {} ±{:.0f}%\n", library,
                                 compute_median(samples.values), row.unit.name,
                                 100 * compute_spread(samples.values));
    }
    std::cout << std::flush;
}

void write_json(const Results& results, const std::string& path) {
    Json rows = Json::array();
    for (const RowResult& result : results.rows) rows.push_back(convert_to_json(result));
    const std::string text = Json{{"environment", results.environment}, {"rows", rows}}.dump(1);
    std::ofstream file(path);
    if (!(file << text << '\n' << std::flush)) {
        throw std::system_error(errno, std::generic_category(), "cannot write " + path);
    }
}

}  // namespace bench
