// The samples of a run, and their output as text and JSON. benchmarks/report.py reads the JSON.
#pragma once

#include "benchmarks/harness/Environment.hh"
#include "benchmarks/harness/Row.hh"

#include <map>
#include <string>
#include <vector>

namespace bench {

/// One value for each repetition, in the unit of the row.
struct Samples {
    std::vector<double> values;      ///< From wall time, or from a measurement. Never empty.
    std::vector<double> cpu_values;  ///< From the CPU time of the process. Empty if not timed.
};

struct RowResult {
    Row row;
    std::map<std::string, Samples> libraries;  ///< A library that failed has no entry.
};

struct Results {
    Environment environment;
    std::vector<RowResult> rows;
};

/// Prints the median and spread of each library in `result` to standard output.
void print_row(const RowResult& result);

/// Replaces the file at `path` with `results`. Throws `std::system_error` on failure.
void write_json(const Results& results, const std::string& path);

}  // namespace bench
