/// \file
/// The umbrella header of the test harness: GoogleTest, the library and the shared helpers.
/// CUDA files include it too, so it must compile as C++20.
#pragma once

#include "tests/harness/BuildConfig.hh"
#include "tests/harness/Expectations.hh"
#include "tests/harness/FailureRecorder.hh"
#include "tests/harness/Latch.hh"
#include "tests/harness/ScopedEnvironment.hh"
#include "tests/harness/Subprocess.hh"
#include "tests/harness/System.hh"
#include "tests/harness/TestPool.hh"
#include "tests/harness/Threads.hh"
#include "tests/harness/Waiting.hh"

#include <PTL/PTL.hh>

#include <atomic>
#include <chrono>
#include <functional>
#include <mutex>
#include <optional>
#include <string>
#include <thread>
#include <vector>
