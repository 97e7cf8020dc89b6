// Tests of the per-thread state that a pool sets up: thread ids, ThreadData, affinity and priority.

#include "os/Affinity.hh"
#include "tests/harness/Harness.hh"

#include <cstdint>
#include <cstdlib>
#include <set>
#include <utility>

namespace test {
namespace {

using PTL::ThreadData;
using PTL::ThreadPool;

TEST(ThreadId, StartsAtZeroAndSkipsIdsOfWorkers) {
    const auto check_first_ids = [] {
        const ThreadPool pool(3);
        run_on_threads(1, [](int /*thread_index*/) { EXPECT_EQ(PTL::GetThreadId(), 4); });
        EXPECT_EQ(ThreadPool::get_this_thread_id(), 0U);
    };
    PTL_RUN_IN_NEW_PROCESS(check_first_ids);
}

TEST(ThreadId, WorkersFollowCreatorWhenPoolsAreCreatedConcurrently) {
    run_on_threads(4, [](int /*thread_index*/) {
        std::mutex mutex;
        std::multiset<std::uintmax_t> ids;
        const auto record_id = [&] {
            const std::lock_guard lock(mutex);
            ids.insert(ThreadPool::get_this_thread_id());
        };
        ThreadPool pool({.pool_size = 3, .initializer = record_id});
        const std::uintmax_t creator_id = ThreadPool::get_this_thread_id();
        EXPECT_THAT(ids, ElementsAre(creator_id + 1, creator_id + 2, creator_id + 3));

        pool.set_initialization(nullptr);
        pool.resize(1);
        pool.resize(4);
        ids.clear();
        pool.execute_on_all_threads(record_id);
        EXPECT_THAT(ids,
                    ElementsAre(creator_id + 1, creator_id + 2, creator_id + 3, creator_id + 4));
    });
}

TEST(ThreadId, SetThreadIdChangesIdsOfLaterWorkers) {
    run_on_threads(1, [](int /*thread_index*/) {
        PTL::Threading::SetThreadId(77);
        EXPECT_EQ(PTL::Threading::GetThreadId(), 77);
        ThreadPool pool(1);
        EXPECT_EQ(run_on_pool(pool, PTL::GetThreadId), 78);
    });
}

TEST(ThreadData, DescribesWorkerAfterTaskDestroysInnerPool) {
    const auto check_initializer = [] { EXPECT_FALSE(ThreadData::GetInstance()->within_task); };
    TestPool pool({.pool_size = 1, .initializer = check_initializer});
    EXPECT_TRUE(pool.is_main());
    run_on_pool(pool, [&] {
        {
            const ThreadPool inner_pool(1);
            delete ThreadData::GetInstance();
        }
        const ThreadData& data = *ThreadData::GetInstance();
        EXPECT_EQ(data.thread_pool, &pool);
        EXPECT_TRUE(data.within_task);
        EXPECT_FALSE(data.is_main);
        EXPECT_FALSE(pool.is_main());
    });
}

TEST(ThreadData, ApplicationMayDeleteDataOfCreatorThread) {
    run_on_threads(1, [](int /*thread_index*/) {
        for (int round = 0; round < 3; ++round) {
            TestPool pool(2);
            ThreadData* const creator_data = ThreadData::GetInstance();
            EXPECT_EQ(creator_data->thread_pool, &pool);
            EXPECT_TRUE(creator_data->is_main);
            delete creator_data;  // The slot now holds a dangling pointer.
            EXPECT_EQ(run_on_pool(pool, [] { return 1; }), 1);
        }
    });
}

TEST(ThreadData, ReplacingItDoesNotAffectScheduler) {
    TestPool pool(1);
    const int total = run_on_pool(pool, [] {
        ThreadData replacement(nullptr);
        ThreadData* const worker_data = std::exchange(ThreadData::GetInstance(), &replacement);
        PTL::TaskGroup<int> group(std::plus<>{});
        group.exec([] { return 3; });
        const int result = group.join();
        ThreadData::GetInstance() = worker_data;
        return result;
    });
    EXPECT_EQ(total, 3);
}

TEST(WorkerSettings, SetAffinityAndPriorityOfWorkersOnly) {
    const std::vector<int> allowed_cpus = PTL::os::get_thread_affinity();
    ThreadPool::Config config{.use_affinity = true, .priority = 19, .pool_size = 2};
    const auto check_worker = [&] {
        EXPECT_THAT(PTL::os::get_thread_affinity(), ElementsAre(testing::AnyOfArray(allowed_cpus)));
        EXPECT_TRUE(has_lowest_priority());
    };
    ThreadPool(config).execute_on_all_threads(check_worker);

    config.set_affinity = [&](std::intmax_t worker_index) {
        return worker_index == 0 ? allowed_cpus.back() : allowed_cpus.front();
    };
    config.pool_size = 1;
    ThreadPool pool(config);
    EXPECT_THAT(run_on_pool(pool, PTL::os::get_thread_affinity), ElementsAre(allowed_cpus.back()));
    EXPECT_EQ(PTL::os::get_thread_affinity(), allowed_cpus);
}

TEST(WorkerSettings, InvalidCpuIsReportedAndWorkerStillRuns) {
    const FailureRecorder recorder;
    const auto get_invalid_cpu = [](std::intmax_t /*worker_index*/) { return -3; };
    ThreadPool pool({.use_affinity = true, .pool_size = 1, .set_affinity = get_invalid_cpu});
    EXPECT_EQ(run_on_pool(pool, [] { return 1; }), 1);
    EXPECT_THAT(recorder.get_messages(), ElementsAre(HasSubstr("cannot pin worker 0 to CPU -3")));
}

}  // namespace
}  // namespace test
