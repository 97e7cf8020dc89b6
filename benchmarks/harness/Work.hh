// The computations that the tasks of every library run.
#pragma once

#include <cstddef>
#include <cstdint>

namespace bench {

/// Returns a 64-bit hash of `bits` (the SplitMix64 finalizer).
inline std::uint64_t hash_bits(std::uint64_t bits) {
    bits = (bits ^ (bits >> 30)) * 0xBF58476D1CE4E5B9;
    bits = (bits ^ (bits >> 27)) * 0x94D049BB133111EB;
    return bits ^ (bits >> 31);
}

/// Applies `step_count` dependent multiplications to `value`. A step takes four cycles, and the
/// compiler cannot shorten the chain, so `step_count` sets the duration of a task.
inline std::uint64_t run_multiply_chain(std::uint64_t value, int step_count) {
    for (int i = 0; i < step_count; ++i) value = (value * 0x9E3779B97F4A7C15) ^ 1;
    return value;
}

/// Aligns a per-thread value to its own cache lines, to avoid false sharing.
template <class T>
struct alignas(128) CachePadded {
    T value{};
};

}  // namespace bench
