/// \file
/// Tests that need a process of their own.
#pragma once

#include "tests/harness/BuildConfig.hh"
#include "tests/harness/System.hh"

#include <gtest/gtest.h>

#include <functional>

/// Runs a callable in a new process, for tests that change process state irreversibly. The new
/// process executes the test from its start. Its failed expectations fail the test.
#define PTL_RUN_IN_NEW_PROCESS(...) \
    EXPECT_EXIT(test::run_and_exit(__VA_ARGS__), testing::ExitedWithCode(0), "")

/// Skips a test that calls `fork`, on systems and in builds that do not support it.
#define PTL_SKIP_UNLESS_FORK_WORKS()                               \
    if (!test::can_fork) GTEST_SKIP() << "the system has no fork"; \
    if (test::is_sanitized_build) GTEST_SKIP() << "the sanitizers' own locks are not fork-safe"

namespace test {

/// Calls `body`, and exits with the status 1 if the current test has failed, or else with 0.
[[noreturn]] void run_and_exit(const std::function<void()>& body);

}  // namespace test
