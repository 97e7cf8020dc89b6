#include "PTL/GetEnv.hh"

#include "PTL/detail/os/Assert.hh"

#include <cctype>
#include <cstdlib>
#include <format>
#include <stdexcept>

namespace PTL::detail {

std::string read_env(const std::string& name) {
    const char* const value = std::getenv(name.c_str());
    std::string text = value ? value : "";
    constexpr const char* whitespace = " \t\r\n";
    text.erase(text.find_last_not_of(whitespace) + 1);
    return text.erase(0, text.find_first_not_of(whitespace));
}

bool parse_bool(const std::string& name, const std::string& text) {
    PTL_ASSERT(!text.empty());
    std::string lowercase = text;
    for (char& character : lowercase)
        character = static_cast<char>(std::tolower(static_cast<unsigned char>(character)));
    if (lowercase == "on" || lowercase == "true" || lowercase == "yes") return true;
    if (lowercase == "off" || lowercase == "false" || lowercase == "no") return false;
    if (text.find_first_not_of("0123456789") == std::string::npos)
        return text.find_first_not_of('0') != std::string::npos;
    throw_invalid_env(name, text, "on, off, true, false, yes, no or a non-negative integer");
}

void throw_invalid_env(const std::string& name, const std::string& text,
                       const std::string& expected) {
    throw std::invalid_argument(
        std::format(R"(PTL: {} is "{}"; set it to {}, or unset it)", name, text, expected));
}

}  // namespace PTL::detail
