#pragma once

#include "Scan.hh"

#include <optional>
#include <stdexcept>
#include <string>

struct Options {
    Shape shape{.size = 128, .slice_count = 8, .angle_count = 96};
    int iteration_count = 100;
    int thread_count = 0;  ///< 0 selects the default pool size.
    std::string output_path = "tomography.png";
    bool forces_cpu = false;
    bool requires_gpu = false;
    bool runs_comparison = false;
};

class UsageError : public std::runtime_error {
public:
    using std::runtime_error::runtime_error;
};

/// Returns the options, or `std::nullopt` after printing the help. Throws `UsageError` if the
/// command line is invalid.
std::optional<Options> parse_options(int argc, char** argv);
