#include "Values.hh"

#include <algorithm>
#include <cerrno>
#include <cmath>
#include <cstdint>
#include <filesystem>
#include <format>
#include <fstream>
#include <stdexcept>
#include <system_error>

namespace {

std::vector<float> allocate_values(std::size_t count) {
    try {
        return std::vector<float>(count);
    } catch (const std::exception&) {
        throw std::runtime_error(std::format("{} values do not fit in memory", count));
    }
}

}  // namespace

std::vector<float> generate_values(std::size_t count) {
    std::vector<float> values = allocate_values(count);
    std::uint32_t state = 1;
    for (float& value : values) {
        state = (state * 1664525) + 1013904223;
        value = (static_cast<float>(state >> 8) * 0x1p-22F) - 1;
    }
    return values;
}

std::vector<float> read_values(const std::string& path) {
    std::error_code error;
    const std::uintmax_t bytes = std::filesystem::file_size(path, error);
    if (error) throw std::system_error(error, "cannot read " + path);
    if (bytes == 0 || bytes % sizeof(float) != 0) {
        throw std::runtime_error(std::format(
            "{} has {} bytes; raw float32 values take a positive multiple of 4", path, bytes));
    }

    std::vector<float> values = allocate_values(bytes / sizeof(float));
    std::ifstream file(path, std::ios::binary);
    if (!file.read(reinterpret_cast<char*>(values.data()), static_cast<std::streamsize>(bytes))) {
        throw std::system_error(errno, std::generic_category(), "cannot read " + path);
    }

    const auto non_finite =
        std::ranges::find_if_not(values, [](float x) { return std::isfinite(x); });
    if (non_finite != values.end()) {
        throw std::runtime_error(
            std::format("{} has {} at index {}; it must hold finite float32 values in this "
                        "machine's byte order",
                        path, *non_finite, non_finite - values.begin()));
    }
    return values;
}
