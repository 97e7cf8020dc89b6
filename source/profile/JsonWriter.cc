#include "profile/JsonWriter.hh"

#include "PTL/detail/os/Assert.hh"

#include <algorithm>
#include <array>
#include <bit>
#include <charconv>

namespace PTL::detail {
namespace {

/// Returns the length in bytes of the first UTF-8 sequence of `text`, or 0 if it is ill-formed.
std::size_t get_utf8_sequence_length(std::string_view text) noexcept {
    const auto get_byte = [&](std::size_t index) {
        return static_cast<unsigned char>(text[index]);
    };
    const auto length = static_cast<std::size_t>(std::countl_one(get_byte(0)));
    if (length == 0) return 1;  // An ASCII character.
    if (length < 2 || length > 4 || length > text.size()) return 0;

    std::uint32_t code_point = get_byte(0) & (0x7FU >> length);
    for (std::size_t index = 1; index < length; ++index) {
        if ((get_byte(index) & 0xC0) != 0x80) return 0;
        code_point = (code_point << 6) | (get_byte(index) & 0x3FU);
    }
    constexpr std::array<std::uint32_t, 5> min_code_point_by_length{0, 0, 0x80, 0x800, 0x10000};
    const bool is_overlong = code_point < min_code_point_by_length[length];
    const bool is_surrogate = code_point >= 0xD800 && code_point < 0xE000;
    return is_overlong || is_surrogate || code_point > 0x10FFFF ? 0 : length;
}

}  // namespace

JsonWriter& JsonWriter::append_raw(std::string_view text) noexcept {
    buffer_.insert(buffer_.end(), text.begin(), text.end());
    return *this;
}

JsonWriter& JsonWriter::append_integer(std::int64_t value) noexcept {
    std::array<char, 20> digits;  // INT64_MIN has a sign and 19 digits.
    char* const end = std::to_chars(digits.data(), digits.data() + digits.size(), value).ptr;
    return append_raw({digits.data(), end});
}

JsonWriter& JsonWriter::append_fixed_point(std::int64_t thousandths) noexcept {
    PTL_ASSERT(thousandths >= 0);
    // Adding 1000 pads the fraction with zeros. The decimal point then replaces the leading 1.
    append_integer(thousandths / 1000).append_integer(1000 + (thousandths % 1000));
    buffer_[buffer_.size() - 4] = '.';
    return *this;
}

JsonWriter& JsonWriter::append_string(std::string_view text) noexcept {
    constexpr std::string_view hex_digits = "0123456789abcdef";
    append_raw("\"");
    while (!text.empty()) {
        const auto first_byte = static_cast<unsigned char>(text.front());
        const std::size_t length = get_utf8_sequence_length(text);
        if (length == 0) {
            append_raw("\\ufffd");
        } else if (first_byte < ' ' || first_byte == '"' || first_byte == '\\') {
            append_raw("\\u00")
                .append_raw(hex_digits.substr(first_byte / 16, 1))
                .append_raw(hex_digits.substr(first_byte % 16, 1));
        } else {
            append_raw(text.substr(0, length));
        }
        text.remove_prefix(std::max<std::size_t>(length, 1));
    }
    return append_raw("\"");
}

}  // namespace PTL::detail
