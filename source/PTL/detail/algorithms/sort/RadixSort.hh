// A serial radix sort of numbers, for ranges that fit in one core's cache.
#pragma once

#include "PTL/detail/algorithms/sort/Introsort.hh"
#include "PTL/detail/os/Assert.hh"
#include "PTL/detail/support/IndexRange.hh"
#include "PTL/detail/support/Math.hh"

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstring>
#include <functional>
#include <limits>
#include <numeric>
#include <type_traits>

namespace PTL::detail {

/// Maps a `T` to an unsigned key whose ascending order is the order of `Less`.
template <class T, class Less>
struct RadixKey {
    static constexpr bool is_ascending =
        std::is_same_v<Less, std::less<>> || std::is_same_v<Less, std::less<T>>;
    static constexpr bool is_descending =
        std::is_same_v<Less, std::greater<>> || std::is_same_v<Less, std::greater<T>>;
    /// Whether such a key exists. If it does not, `operator()` must not be used.
    static constexpr bool is_supported = (is_ascending || is_descending) &&
                                         std::is_arithmetic_v<T> &&
                                         sizeof(T) <= sizeof(std::uint64_t);

    std::uint64_t operator()(T value) const noexcept {
        std::uint64_t key = 0;
        if constexpr (std::is_floating_point_v<T>) {
            using Bits = std::conditional_t<sizeof(T) == 4, std::uint32_t, std::uint64_t>;
            constexpr int sign_shift = std::numeric_limits<Bits>::digits - 1;
            Bits bits = 0;
            std::memcpy(&bits, &value, sizeof bits);
            // Inverts all bits of a negative number, and only the sign bit of any other.
            key = bits ^ ((Bits{0} - (bits >> sign_shift)) | (Bits{1} << sign_shift));
        } else {
            key = static_cast<std::uint64_t>(value) ^ (std::uint64_t{std::is_signed_v<T>} << 63);
        }
        return is_ascending ? key : ~key;
    }
};

/// This many 64-bit keys and their buffer take 1 MiB. Benchmark row: sort of 5M random keys.
inline constexpr std::uint64_t max_radix_sort_length = 1 << 16;
/// The counters for two digits of this width take 8 KiB. Benchmark row: sort of 5M random keys.
inline constexpr int max_digit_bits = 10;

/// Sorts by `key(element) >> shift`, which must fit in `bit_count` bits, with two stable counting
/// passes: by the low digit into `buffer`, and by the high digit back.
template <class Iterator, class Key>
void sort_by_two_digits(Iterator first, Iterator last, IteratorValue<Iterator>* buffer, Key key,
                        int shift, int bit_count) {
    PTL_ASSERT(bit_count > 0 && bit_count <= 2 * max_digit_bits);
    const int digit_bits = (bit_count + 1) / 2;
    const std::uint64_t digit_mask = (std::uint64_t{1} << digit_bits) - 1;
    std::array<std::uint32_t, 1 << max_digit_bits> low_offsets;
    std::array<std::uint32_t, 1 << max_digit_bits> high_offsets;
    std::fill_n(low_offsets.data(), digit_mask + 1, 0);
    std::fill_n(high_offsets.data(), digit_mask + 1, 0);
    for (Iterator element = first; element != last; ++element) {
        const std::uint64_t digits = key(*element) >> shift;
        ++low_offsets[digits & digit_mask];
        ++high_offsets[digits >> digit_bits];
    }
    std::exclusive_scan(low_offsets.data(), low_offsets.data() + digit_mask + 1, low_offsets.data(),
                        0U);
    std::exclusive_scan(high_offsets.data(), high_offsets.data() + digit_mask + 1,
                        high_offsets.data(), 0U);

    for (Iterator element = first; element != last; ++element) {
        const auto value = *element;
        buffer[low_offsets[(key(value) >> shift) & digit_mask]++] = value;
    }
    for (const auto *element = buffer, *end = buffer + (last - first); element != end; ++element) {
        const auto value = *element;
        first[high_offsets[key(value) >> (shift + digit_bits)]++] = value;
    }
}

/// Sorts by `key`. It first sorts by enough leading bits to separate nearly all elements, and then
/// recurses on each unsorted run whose leading bits are equal. `buffer` must have capacity for the
/// whole range.
template <class Iterator, class Key>
void radix_sort(Iterator first, Iterator last, IteratorValue<Iterator>* buffer, Key key) {
    using T = IteratorValue<Iterator>;
    const auto less = [key](T left, T right) { return key(left) < key(right); };
    const auto element_count = static_cast<std::uint64_t>(last - first);
    PTL_ASSERT(element_count <= max_radix_sort_length);
    if (element_count <= 16) return insertion_sort(first, last, less);
    if (element_count <= 64) return introsort(SortRange<Iterator>::make_root(first, last), less);

    std::uint64_t min_key = UINT64_MAX;
    std::uint64_t max_key = 0;
    for (Iterator element = first; element != last; ++element) {
        min_key = std::min(min_key, key(*element));
        max_key = std::max(max_key, key(*element));
    }
    const int key_bits = bit_width(max_key - min_key);
    if (key_bits == 0) return;
    const int bit_count = std::min({key_bits, bit_width(element_count) + 4, 2 * max_digit_bits});
    const int shift = key_bits - bit_count;
    const auto relative_key = [key, min_key](T value) { return key(value) - min_key; };
    sort_by_two_digits(first, last, buffer, relative_key, shift, bit_count);
    if (shift == 0) return;

    for (Iterator end = first; (end = std::is_sorted_until(end, last, less)) != last;) {
        const std::uint64_t leading_bits = relative_key(*end) >> shift;
        Iterator begin = end - 1;
        while (begin != first && relative_key(*(begin - 1)) >> shift == leading_bits) --begin;
        while (end != last && relative_key(*end) >> shift == leading_bits) ++end;
        radix_sort(begin, end, buffer, key);
    }
}

}  // namespace PTL::detail
