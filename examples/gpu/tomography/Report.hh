// Helpers for the program's output.
#pragma once

#include <chrono>
#include <iomanip>
#include <iostream>

/// Starts an output line with `label`, and returns the stream for the rest of the line.
inline std::ostream& print_label(const char* label) {
    return std::cout << std::left << std::setw(10) << label << std::fixed << std::setprecision(2);
}

/// Calls `work`, and returns its wall time.
template <class Work>
double measure_milliseconds(Work work) {
    const auto start = std::chrono::steady_clock::now();
    work();
    const auto time = std::chrono::steady_clock::now() - start;
    return std::chrono::duration<double, std::milli>(time).count();
}
