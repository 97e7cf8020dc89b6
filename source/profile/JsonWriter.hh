/// \file
/// Serialization of trace events.
#pragma once

#include "PTL/detail/os/AllocationRetry.hh"

#include <cstdint>
#include <string_view>

namespace PTL::detail {

/// A buffer to which JSON text is appended, independently of the locale. It is not thread-safe, and
/// it does not check the document's structure. Each `append_` function returns `*this`.
class JsonWriter {
public:
    /// Appends `text` without quotes or escapes.
    JsonWriter& append_raw(std::string_view text) noexcept;
    JsonWriter& append_integer(std::int64_t value) noexcept;
    /// Appends `thousandths / 1000` with three decimals. `thousandths` must not be negative.
    JsonWriter& append_fixed_point(std::int64_t thousandths) noexcept;
    /// Appends `text` as a JSON string. Each byte that is not valid UTF-8 becomes U+FFFD.
    JsonWriter& append_string(std::string_view text) noexcept;

    /// Returns the contents, which stay valid until the next change.
    std::string_view get_text() const noexcept { return {buffer_.data(), buffer_.size()}; }
    void clear() noexcept { buffer_.clear(); }

private:
    RetryingVector<char> buffer_;
};

}  // namespace PTL::detail
