/// \file
/// Pools on the back end under test: oneTBB if `PTL_TEST_TBB` is set, and otherwise native threads.
#pragma once

#include <PTL/Async.hh>
#include <PTL/ThreadPool.hh>

#include <gtest/gtest.h>

#include <cstddef>
#include <utility>

/// Skips the test on the oneTBB back end. `reason` is a literal that continues "with oneTBB, ".
#define PTL_SKIP_ON_TBB(reason) \
    if (test::is_tbb_backend()) GTEST_SKIP() << "with oneTBB, " reason

/// Skips a test in which a task calls `exit`, unless the back end supports that.
#define PTL_SKIP_UNLESS_TASKS_CAN_EXIT() \
    if (!test::can_tasks_call_exit())    \
    GTEST_SKIP() << "oneTBB 2021.8 crashes if its threads call exit"

/// Declares the suite `Suite`, each `TEST_P` of which runs with a `pool` of 1, 2 and 7 workers.
// NOLINTBEGIN(bugprone-macro-parentheses): the argument is an identifier.
#define PTL_TEST_ON_POOLS(Suite)                                       \
    using Suite = test::PoolSizeTest;                                  \
    INSTANTIATE_TEST_SUITE_P(Workers, Suite, testing::Values(1, 2, 7), \
                             testing::PrintToStringParamName())
// NOLINTEND(bugprone-macro-parentheses)

namespace test {

/// Returns true if `TestPool` uses the oneTBB back end.
bool is_tbb_backend();

/// Returns false if the back end under test crashes when a task calls `exit`.
bool can_tasks_call_exit();

/// A `ThreadPool` on the back end under test.
class TestPool : public PTL::ThreadPool {
public:
    explicit TestPool(std::size_t worker_count);
    /// Ignores `config.use_tbb`.
    explicit TestPool(Config config);
};

/// A fixture whose parameter is the number of workers in `pool`.
class PoolSizeTest : public testing::TestWithParam<std::size_t> {
protected:
    TestPool pool{GetParam()};
};

/// Runs `fn` as a task of `pool`, waits for it, and returns its result.
template <class Fn>
auto run_on_pool(PTL::ThreadPool& pool, Fn fn) {
    return PTL::async(pool, std::move(fn)).get();
}

/// Returns the pool of which the calling thread is a worker, or null for an external thread.
PTL::ThreadPool* get_current_pool();

/// Waits until all workers of `pool` are parked, except for `busy_worker_count` of them that the
/// test has blocked in tasks. Fails the test after `default_timeout`.
///
/// On the oneTBB back end, a parked worker has returned its thread or is about to. A worker that
/// sleeps inside a wait is not parked: see `wait_until_other_threads_sleep`.
void wait_until_workers_park(const PTL::ThreadPool& pool, std::size_t busy_worker_count = 0);

}  // namespace test
