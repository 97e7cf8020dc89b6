/// \file
/// GoogleTest's matchers, and helpers that build expected results.
#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cstddef>
#include <string>
#include <vector>

namespace test {

using testing::ElementsAre;
using testing::HasSubstr;

/// Matches a callable that throws an `Exception` whose message contains `substring`.
template <class Exception>
auto throws_with_message(const std::string& substring) {
    return testing::ThrowsMessage<Exception>(HasSubstr(substring));
}

/// Returns the integers from 0 to `count - 1`, in ascending order.
inline std::vector<int> make_iota_vector(int count) {
    std::vector<int> values(static_cast<std::size_t>(count));
    for (int next_value = 0; int& value : values) value = next_value++;
    return values;
}

}  // namespace test
