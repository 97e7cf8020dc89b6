// The machine and the build on which the benchmarks run.
#pragma once

#include <map>
#include <string>

namespace bench {

/// Maps a property, such as "Compiler", to its value.
using Environment = std::map<std::string, std::string>;

/// Returns the processor, the compiler, the build type and the PTL version.
Environment query_environment();

/// Returns the number of CPUs in the affinity mask of the calling thread.
int get_cpu_count();

}  // namespace bench
