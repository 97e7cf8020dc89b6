// Memory measurements.
#pragma once

#include <cstddef>
#include <string>

namespace bench {

/// Returns the bytes that `malloc` has allocated, whether or not they are resident.
std::size_t get_allocated_bytes();

/// Returns the peak resident set size of this process, in MiB.
double get_peak_memory_mib();

/// Runs this executable with `arguments`, which must need no shell quoting, and returns the number
/// that it prints. A new process is required because, in a shared one, each library would reuse
/// memory that `malloc` has cached for another. Throws `std::runtime_error` if the child fails.
double measure_child_peak_memory(const std::string& arguments);

}  // namespace bench
