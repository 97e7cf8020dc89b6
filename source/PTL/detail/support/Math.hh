/// \file
/// Integer arithmetic.
#pragma once

#include "PTL/detail/os/Assert.hh"

#include <cstdint>

namespace PTL::detail {

/// Returns `dividend / divisor`, rounded up. It does not overflow for any `dividend`.
constexpr std::uint64_t ceil_div(std::uint64_t dividend, std::uint64_t divisor) noexcept {
    PTL_ASSERT(divisor != 0);
    return dividend == 0 ? 0 : ((dividend - 1) / divisor) + 1;
}

/// Returns the number of bits needed to represent `value`, like C++20's `std::bit_width`.
constexpr int bit_width(std::uint64_t value) noexcept {
    int bit_count = 0;
    for (; value > 0xFF; value >>= 8) bit_count += 8;
    for (; value != 0; value >>= 1) ++bit_count;
    return bit_count;
}

/// Returns a power of two within a factor of two of the square root of `value`, or 1 for 0.
constexpr std::uint64_t approximate_sqrt(std::uint64_t value) noexcept {
    return std::uint64_t{1} << (bit_width(value / 2) / 2);
}

}  // namespace PTL::detail
