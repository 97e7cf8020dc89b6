#include "benchmarks/harness/Memory.hh"

#include <malloc.h>
#include <unistd.h>

#include <array>
#include <cstdio>
#include <format>
#include <fstream>
#include <stdexcept>

namespace bench {

std::size_t get_allocated_bytes() {
    const auto heap = mallinfo2();
    return heap.uordblks + heap.hblkhd;
}

// `getrusage` is unsuitable: its peak is inherited from the parent process across `exec`.
double get_peak_memory_mib() {
    std::ifstream status("/proc/self/status");
    for (std::string word; status >> word;) {
        double kibibytes = 0;
        if (word == "VmHWM:" && status >> kibibytes) return kibibytes / 1024;
    }
    throw std::runtime_error("cannot read VmHWM from /proc/self/status");
}

double measure_child_peak_memory(const std::string& arguments) {
    const std::string command = std::format("/proc/{}/exe {}", getpid(), arguments);
    // NOLINTNEXTLINE(bugprone-command-processor): the command contains no text from the user.
    if (std::FILE* const output = popen(command.c_str(), "r")) {
        std::array<char, 64> line{};
        const bool has_line = std::fgets(line.data(), line.size(), output) != nullptr;
        if (pclose(output) == 0 && has_line) return std::stod(line.data());
    }
    throw std::runtime_error(std::format("the child process \"{}\" failed", command));
}

}  // namespace bench
