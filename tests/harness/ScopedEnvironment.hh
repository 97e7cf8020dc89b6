/// \file
/// Temporary environment variables.
#pragma once

#include "tests/harness/System.hh"

#include <initializer_list>
#include <utility>
#include <vector>

namespace test {

/// Sets environment variables, given as pairs of name and value, and unsets them on destruction.
class ScopedEnvironment {
public:
    ScopedEnvironment(std::initializer_list<std::pair<const char*, const char*>> variables) {
        for (const auto& [name, value] : variables) set_env(names_.emplace_back(name), value);
    }
    ~ScopedEnvironment() {
        for (const char* name : names_) unset_env(name);
    }

    ScopedEnvironment(const ScopedEnvironment&) = delete;
    ScopedEnvironment& operator=(const ScopedEnvironment&) = delete;

private:
    std::vector<const char*> names_;
};

}  // namespace test
