// Tests of the construction, resizing and hooks of a ThreadPool.

#include "tests/harness/Harness.hh"

#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <stdexcept>
#include <system_error>

namespace test {
namespace {

using PTL::TaskGroup;
using PTL::ThreadPool;

TEST(ThreadPool, RunsTasksOnCallerWithoutWorkers) {
    TestPool empty_pool(0);
    TestPool unstarted_pool({.init = false});
    TestPool stopped_pool(2);
    EXPECT_EQ(stopped_pool.destroy_threadpool(), 0U);
    EXPECT_EQ(stopped_pool.destroy_threadpool(), 0U);

    for (TestPool* pool : {&empty_pool, &unstarted_pool, &stopped_pool}) {
        EXPECT_FALSE(pool->is_alive());
        std::thread::id task_thread_id;
        TaskGroup<void> group(pool);
        group.exec([&] { task_thread_id = run_on_pool(*pool, std::this_thread::get_id); });
        EXPECT_EQ(task_thread_id, std::this_thread::get_id());

        EXPECT_EQ(pool->initialize_threadpool(2), 2U);
        EXPECT_NE(run_on_pool(*pool, std::this_thread::get_id), std::this_thread::get_id());
    }
}

/// Runs 50 tasks that each submit 20 more to their group. Returns how many of the latter ran.
int run_two_level_group(ThreadPool& pool) {
    std::atomic<int> leaf_count{0};
    TaskGroup<void> group(&pool);
    for (int i = 0; i < 50; ++i) {
        group.exec([&] {
            for (int j = 0; j < 20; ++j) group.exec([&] { ++leaf_count; });
        });
    }
    group.join();
    return leaf_count;
}

TEST(ThreadPool, ResizeLosesNoTaskUnderLoad) {
    const int initial_thread_count = get_worker_thread_count();
    TestPool pool(2);
    std::atomic<bool> is_resizing{true};
    run_on_threads(2, [&](int thread_index) {
        if (thread_index != 0) {
            while (is_resizing) ASSERT_EQ(run_two_level_group(pool), 50 * 20);
            return;
        }
        for (int round = 0; round < 10; ++round) {
            for (const std::size_t worker_count : {5U, 1U, 3U, 0U, 8U, 2U}) {
                pool.resize(worker_count);
                EXPECT_EQ(pool.size(), worker_count);
            }
        }
        is_resizing = false;
    });
    EXPECT_TRUE(wait_until([&] { return get_worker_thread_count() <= initial_thread_count + 2; }));
}

TEST(ThreadPool, ResizeThrowsAboveMaxSizeAndOnOwnWorker) {
    TestPool pool(2);
    EXPECT_THAT([&] { pool.resize(SIZE_MAX); },
                throws_with_message<std::invalid_argument>("limit is 4096"));
    EXPECT_THAT([&] { run_on_pool(pool, [&] { pool.resize(1); }); },
                throws_with_message<std::logic_error>("own workers"));
    EXPECT_EQ(pool.size(), 2U);
}

TEST(ThreadPool, RunsInitializerAndFinalizerOnEachWorker) {
    PTL_SKIP_ON_TBB("hooks run once for each thread, not for each worker");
    static thread_local bool is_initialized = false;
    std::atomic<int> initialized_count{0};
    std::atomic<int> finalized_count{0};
    const auto initialize_worker = [&] {
        is_initialized = true;
        ++initialized_count;
    };
    const auto finalize_worker = [&] {
        EXPECT_TRUE(is_initialized);
        ++finalized_count;
    };

    TestPool pool({.pool_size = 3, .initializer = initialize_worker, .finalizer = finalize_worker});
    EXPECT_EQ(initialized_count, 3);
    EXPECT_TRUE(run_on_pool(pool, [] { return is_initialized; }));
    pool.resize(1);
    EXPECT_EQ(finalized_count, 2);
    pool.destroy_threadpool();
    EXPECT_EQ(finalized_count, 3);
}

TEST(ThreadPool, ThrowingInitializerRollsBackConstructionAndResize) {
    PTL_SKIP_ON_TBB("initializers run later, and their exceptions go to the failure handler");
    const int initial_thread_count = get_worker_thread_count();
    const auto throws_initializer_error = throws_with_message<std::runtime_error>("injected error");
    for (const int success_count : {0, 2}) {
        std::atomic<int> call_count{0};
        const auto initialize_worker = [&] {
            if (++call_count > success_count) throw std::runtime_error("injected error");
        };
        const ThreadPool::Config config{.pool_size = 4, .initializer = initialize_worker};
        EXPECT_THAT([&] { TestPool{config}; }, throws_initializer_error);
        EXPECT_TRUE(wait_until([&] { return get_worker_thread_count() <= initial_thread_count; }));

        TestPool pool(1);
        call_count = 0;
        pool.set_initialization(initialize_worker);
        EXPECT_THAT([&] { pool.resize(5); }, throws_initializer_error);
        EXPECT_EQ(pool.size(), 1U);
        EXPECT_EQ(run_on_pool(pool, [] { return 7; }), 7);
    }
}

TEST(ThreadPool, ReportsFurtherInitializerExceptionsWithDifferentMessages) {
    const FailureRecorder recorder;
    const auto throw_thread_id = [] {
        throw std::runtime_error("thread " + std::to_string(PTL::GetThreadId()));
    };
    const ThreadPool::Config config{.pool_size = 3, .initializer = throw_thread_id};
    EXPECT_THROW(ThreadPool{config}, std::runtime_error);
    const auto is_initializer_report = HasSubstr("a worker's initializer: thread ");
    EXPECT_THAT(recorder.get_messages(), ElementsAre(is_initializer_report, is_initializer_report));
}

TEST(ThreadPool, ReportsExceptionOfFinalizer) {
    const FailureRecorder recorder;
    TestPool pool(1);
    pool.set_finalization([] { throw std::runtime_error("injected error"); });
    pool.destroy_threadpool();
    EXPECT_THAT(recorder.get_messages(), ElementsAre("a worker's finalizer: injected error"));
}

[[noreturn]] void start_workers_beyond_address_space_limit() {
    limit_address_space(std::size_t{256} << 20);
    try {
        const TestPool pool(2000);
    } catch (const std::system_error& error) {
        std::fputs(error.what(), stderr);
        if (wait_until([] { return get_worker_thread_count() == 0; })) std::exit(0);
    }
    std::exit(1);
}

TEST(ThreadPool, JoinsStartedThreadsWhenThreadCreationFails) {
    PTL_SKIP_ON_TBB("a pool starts no thread");
    if (is_sanitized_build) GTEST_SKIP() << "sanitizers cannot run with a limited address space";
    if (!can_limit_address_space()) GTEST_SKIP() << "the system cannot limit the address space";
    EXPECT_EXIT(start_workers_beyond_address_space_limit(), testing::ExitedWithCode(0),
                "cannot start worker [0-9]+ of 2000");
}

TEST(PoolConfig, HasFieldOrderOfPtl3) {
    int initialized_count = 0;
    PTL::UserTaskQueue queue(1);
    // NOLINTNEXTLINE(modernize-use-designated-initializers): the positions are under test.
    const ThreadPool::Config config{true,
                                    false,
                                    false,
                                    1,
                                    0,
                                    1,
                                    &queue,
                                    ThreadPool::affinity_functor(),
                                    [&] { ++initialized_count; },
                                    [] {}};
    testing::internal::CaptureStderr();
    EXPECT_EQ(ThreadPool(config).size(), 1U);
    EXPECT_EQ(testing::internal::GetCapturedStderr(),
              "PTL: ThreadPool resized from 0 to 1 workers\n"
              "PTL: ThreadPool resized from 1 to 0 workers\n");
    EXPECT_EQ(initialized_count, 1);
}

#ifndef PTL_TEST_HAS_TBB
TEST(PoolConfig, UseTbbThrowsInBuildWithoutOneTbb) {
    EXPECT_THAT([] { ThreadPool({.use_tbb = true}); },
                throws_with_message<std::invalid_argument>("PTL_USE_TBB=ON"));
}
#endif

}  // namespace
}  // namespace test
