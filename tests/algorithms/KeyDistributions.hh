// Inputs for the sorting tests.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <random>
#include <utility>
#include <vector>

namespace test {

enum class KeyDistribution {
    uniform,
    ascending,
    descending,
    three_values,
    log_uniform,
    ascending_then_descending,
    constant,
    nearly_sorted,
    clustered,  ///< Five clusters whose keys share their leading bits.
};

inline constexpr std::array key_distributions{
    KeyDistribution::uniform,     KeyDistribution::ascending,
    KeyDistribution::descending,  KeyDistribution::three_values,
    KeyDistribution::log_uniform, KeyDistribution::ascending_then_descending,
    KeyDistribution::constant,    KeyDistribution::nearly_sorted,
    KeyDistribution::clustered};

inline std::vector<std::uint64_t> generate_keys(KeyDistribution distribution, std::size_t key_count,
                                                std::mt19937_64& random) {
    const auto compute_key = [&](std::size_t i, std::uint64_t bits) -> std::uint64_t {
        switch (distribution) {
            case KeyDistribution::uniform:
                return bits;
            case KeyDistribution::ascending:
                return i;
            case KeyDistribution::descending:
                return key_count - i;
            case KeyDistribution::three_values:
                return bits % 3;
            case KeyDistribution::log_uniform:
                return bits >> (bits % 64);
            case KeyDistribution::ascending_then_descending:
                return std::min(i, key_count - i);
            case KeyDistribution::constant:
                return 7;
            case KeyDistribution::nearly_sorted:
                return bits % 500 == 0 ? bits : i;
            case KeyDistribution::clustered:
                return ((bits % 5) << 60) + (bits >> 50);
        }
        std::unreachable();
    };
    std::vector<std::uint64_t> keys(key_count);
    for (std::size_t i = 0; i < key_count; ++i) keys[i] = compute_key(i, random());
    return keys;
}

}  // namespace test
