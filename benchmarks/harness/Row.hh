// The identity of a result: its table, workload, unit and thread count.
#pragma once

#include <cstddef>
#include <string>

namespace bench {

/// Converts the time that one item takes to the value that a row reports.
struct Unit {
    const char* name;
    double scale = 1;      ///< Multiplies seconds per item, or items per second if `is_rate`.
    bool is_rate = false;  ///< True if a higher value is better.

    double convert(double seconds_per_item) const {
        return is_rate ? scale / seconds_per_item : scale * seconds_per_item;
    }
};

inline constexpr Unit ns_per_task{.name = "ns/task", .scale = 1e9};
inline constexpr Unit ns_per_node{.name = "ns/node", .scale = 1e9};
inline constexpr Unit ns_per_item{.name = "ns/item", .scale = 1e9};
inline constexpr Unit us_per_task{.name = "µs/task", .scale = 1e6};
inline constexpr Unit us_per_item{.name = "µs/item", .scale = 1e6};
inline constexpr Unit us_per_kernel{.name = "µs/kernel", .scale = 1e6};
inline constexpr Unit microseconds{.name = "µs", .scale = 1e6};
inline constexpr Unit milliseconds{.name = "ms", .scale = 1e3};
inline constexpr Unit gigabytes_per_second{.name = "GB/s", .scale = 1e-9, .is_rate = true};

/// One workload, on which several libraries are compared.
struct Row {
    std::string table;  ///< The name in the marker of a table in docs/performance.md.
    std::string name;   ///< Describes the workload without reference to other rows.
    Unit unit;
    std::size_t item_count = 1;  ///< The items that one timed iteration processes.
    int iteration_count = 0;     ///< Iterations per repetition, or 0 to run for `--min-time`.
    int thread_count = 0;        ///< 0 if `--threads` does not apply to the workload.
};

/// Formats `count` with thousands separators, as in "100,000".
std::string format_count(std::size_t count);

/// Formats `bytes` in the largest binary unit that divides it, as in "8 MiB".
std::string format_bytes(std::size_t bytes);

}  // namespace bench
