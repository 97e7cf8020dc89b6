// The smallest kernel whose execution can be verified, and the rows that launch it.
#pragma once

#include "benchmarks/gpu/Support.hh"

namespace bench {

/// Launches a one-thread kernel that increments a counter on the device.
void launch_counter_kernel(cudaStream_t stream);

/// Returns the number of counter kernels that have completed since the previous call.
std::size_t take_kernel_count();

inline constexpr std::size_t independent_kernel_count = 20'000;
inline constexpr std::size_t sequential_kernel_count = 1000;

inline Row make_independent_kernels_row() {
    return {.table = "gpu-throughput",
            .name = "20,000 tiny kernels by submit",
            .unit = us_per_item,
            .item_count = independent_kernel_count};
}

inline Row make_alternation_row() {
    return {.table = "gpu-latency",
            .name = "Tiny kernel followed by a CPU continuation",
            .unit = microseconds,
            .item_count = sequential_kernel_count};
}

}  // namespace bench
