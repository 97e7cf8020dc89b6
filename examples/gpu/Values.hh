// The input of gpu_tasking. On failure, both functions throw an exception with a message for the
// user.
#pragma once

#include <cstddef>
#include <string>
#include <vector>

/// Returns `count` pseudo-random values in [-1, 3). The sequence is deterministic.
std::vector<float> generate_values(std::size_t count);

/// Reads the file at `path` as raw float32 values in the machine's byte order.
std::vector<float> read_values(const std::string& path);
