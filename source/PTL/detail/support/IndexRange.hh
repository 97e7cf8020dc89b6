/// \file
/// Conversion of the index and iterator ranges that algorithms receive to counts and offsets.
#pragma once

#include "PTL/detail/os/Config.hh"
#include "PTL/detail/support/Math.hh"

#include <cstdint>
#include <functional>
#include <iterator>
#include <type_traits>

namespace PTL::detail {

/// Throws `std::invalid_argument` for a range from the negative `index` to an unsigned index.
[[noreturn]] PTL_API void throw_negative_index(std::intmax_t index);
/// Throws `std::invalid_argument` for a loop whose step is 0.
[[noreturn]] PTL_API void throw_zero_step();

/// Returns `value < 0`, without a compiler warning if `Integer` is unsigned.
template <class Integer>
constexpr bool is_negative(Integer value) noexcept {
    if constexpr (std::is_signed_v<Integer>) return value < 0;
    return false;
}

/// A half-open range of integers, as its first index and a count. The arithmetic is modulo 2^64, so
/// no range overflows.
template <class First, class Last>
struct IndexRange {
    using Index = std::common_type_t<First, Last>;
    static_assert(std::is_integral_v<Index> && sizeof(Index) <= sizeof(std::uint64_t),
                  "indices must be integers of at most 64 bits");

    /// The range is empty unless `begin < end`. Throws `std::invalid_argument` if `begin` is
    /// negative and `Index` is unsigned.
    IndexRange(First begin, Last end) : first(static_cast<Index>(begin)) {
        if constexpr (std::is_unsigned_v<Index>) {
            if (is_negative(end)) return;
            if (is_negative(begin)) throw_negative_index(static_cast<std::intmax_t>(begin));
        }
        if (first < static_cast<Index>(end))
            count = static_cast<std::uint64_t>(end) - static_cast<std::uint64_t>(first);
    }

    /// Returns `first + offset`.
    Index operator[](std::uint64_t offset) const noexcept {
        return static_cast<Index>(static_cast<std::uint64_t>(first) + offset);
    }

    Index first;
    std::uint64_t count = 0;
};

template <class Iterator>
using IteratorValue = typename std::iterator_traits<Iterator>::value_type;

/// Returns `end - begin`, or 0 if `end` precedes `begin`.
template <class Iterator>
std::uint64_t get_range_length(Iterator begin, Iterator end) {
    // The iterator category is not checked, because views often report a weaker one than they have.
    static_assert(std::is_invocable_v<std::minus<>, Iterator, Iterator>,
                  "parallel algorithms need random-access iterators");
    return begin < end ? static_cast<std::uint64_t>(end - begin) : 0;
}

/// Returns `iterator + offset`.
template <class Iterator>
Iterator advance_iterator(Iterator iterator, std::uint64_t offset) {
    return iterator + static_cast<typename std::iterator_traits<Iterator>::difference_type>(offset);
}

}  // namespace PTL::detail
