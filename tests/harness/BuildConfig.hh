/// \file
/// The properties of the build on which some tests depend.
#pragma once

namespace test {

#ifdef PTL_TEST_SANITIZED
inline constexpr bool is_sanitized_build = true;
#else
inline constexpr bool is_sanitized_build = false;
#endif

#ifdef NDEBUG
inline constexpr bool is_optimized_build = true;
#else
inline constexpr bool is_optimized_build = false;
#endif

#ifdef PTL_ENABLE_ASSERTIONS
inline constexpr bool has_assertions = true;
#else
inline constexpr bool has_assertions = false;
#endif

}  // namespace test
