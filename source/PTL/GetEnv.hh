/// \file
/// Typed access to environment variables.
#pragma once

#include "PTL/detail/os/Assert.hh"

#include <locale>
#include <sstream>
#include <string>
#include <type_traits>

namespace PTL::detail {

/// Returns the environment variable `name` without surrounding whitespace, or an empty string if it
/// is unset.
PTL_API std::string read_env(const std::string& name);

/// Parses `text`, the non-empty value of the variable `name`, as `GetEnv<bool>` describes.
PTL_API bool parse_bool(const std::string& name, const std::string& text);

/// Throws `std::invalid_argument` for the value `text` of the variable `name`. `expected` describes
/// the valid values, and completes the phrase "set it to".
[[noreturn]] PTL_API void throw_invalid_env(const std::string& name, const std::string& text,
                                            const std::string& expected);

/// Parses `text`, which must not be empty, into `value`, independently of the locale. Returns false
/// unless all of `text` is a valid `T`; `value` is then unspecified.
template <class T>
bool try_parse_value(const std::string& text, T& value) {
    PTL_ASSERT(!text.empty());
    // A stream would accept a negative number for an unsigned type, and wrap it.
    if (std::is_unsigned_v<T> && text.front() == '-') return false;
    std::istringstream stream(text);
    stream.imbue(std::locale::classic());
    return stream >> value && stream.peek() == std::istringstream::traits_type::eof();
}

}  // namespace PTL::detail

namespace PTL {
inline namespace v4 {

/// Returns the environment variable `name` as a `T`, or `fallback` if it is unset or contains only
/// whitespace.
///
/// A `bool` is written as on, off, true, false, yes or no in any case, or as a non-negative
/// integer. Other types are parsed with `operator>>`. Throws `std::invalid_argument`, with the
/// variable's name and value, if the value is not a valid `T`.
///
/// \code
/// const int iteration_count = PTL::GetEnv("MY_ITERATIONS", 100);
/// \endcode
template <class T>
T GetEnv(const std::string& name, T fallback = T()) {
    std::string text = detail::read_env(name);
    if (text.empty()) return fallback;
    if constexpr (std::is_same_v<T, std::string>) {
        return text;
    } else if constexpr (std::is_same_v<T, bool>) {
        return detail::parse_bool(name, text);
    } else {
        if (detail::try_parse_value(text, fallback)) return fallback;
        detail::throw_invalid_env(name, text,
                                  std::is_integral_v<T> ? "an integer in range" : "a valid value");
    }
}

/// Returns the environment variable `name` as a string, or the string literal `fallback` if it is
/// unset or contains only whitespace.
inline std::string GetEnv(const std::string& name, const char* fallback) {
    return GetEnv<std::string>(name, fallback);
}

}  // namespace v4
}  // namespace PTL
