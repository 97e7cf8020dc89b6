#include "benchmarks/harness/Environment.hh"

#include <sched.h>

#include <fstream>

namespace bench {
namespace {

std::string read_cpu_model() {
    std::ifstream file("/proc/cpuinfo");
    for (std::string line; std::getline(file, line);) {
        const std::size_t separator = line.find(": ");
        if (line.starts_with("model name") && separator != std::string::npos) {
            return line.substr(separator + 2);
        }
    }
    return "unknown processor";
}

}  // namespace

Environment query_environment() {
    return {{"CPU", read_cpu_model()},
            {"CPU count", std::to_string(get_cpu_count())},
            {"Compiler", BENCH_COMPILER},
            {"Build type", BENCH_BUILD_TYPE},
            {"PTL", BENCH_PTL_VERSION}};
}

int get_cpu_count() {
    cpu_set_t cpus;
    sched_getaffinity(0, sizeof cpus, &cpus);
    return CPU_COUNT(&cpus);
}

}  // namespace bench
