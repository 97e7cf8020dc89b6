#include "tests/harness/TestPool.hh"

#include "scheduler/Scheduler.hh"
#include "tests/harness/Waiting.hh"

#include <PTL/GetEnv.hh>
#include <PTL/ThreadData.hh>

#ifdef PTL_TEST_HAS_TBB
#include <tbb/version.h>
#endif

namespace test {
namespace {

PTL::ThreadPool::Config select_backend(PTL::ThreadPool::Config config) {
    config.use_tbb = is_tbb_backend();
    return config;
}

}  // namespace

bool is_tbb_backend() {
    return PTL::GetEnv("PTL_TEST_TBB", false);
}

bool can_tasks_call_exit() {
#ifdef PTL_TEST_HAS_TBB
    constexpr int tbb_2021_8_interface_version = 12'080;
    return !is_tbb_backend() || TBB_runtime_interface_version() > tbb_2021_8_interface_version;
#else
    return true;
#endif
}

TestPool::TestPool(std::size_t worker_count) : TestPool(Config{.pool_size = worker_count}) {}

TestPool::TestPool(Config config) : ThreadPool(select_backend(std::move(config))) {}

PTL::ThreadPool* get_current_pool() {
    if (!PTL::detail::thread_context.scheduler) return nullptr;
    return PTL::ThreadData::GetInstance()->thread_pool;
}

void wait_until_workers_park(const PTL::ThreadPool& pool, std::size_t busy_worker_count) {
    // These accessors are inline, so they also work in programs that link the shared library.
    const auto& workers = PTL::detail::get_pool_scheduler(&pool)->get_idle_workers();
    const auto are_workers_parked = [&] {
        return workers.get_parked_count() + busy_worker_count >= workers.get_worker_count();
    };
    EXPECT_TRUE(wait_until(are_workers_parked))
        << "only " << workers.get_parked_count() << " of " << workers.get_worker_count()
        << " workers have parked, and " << busy_worker_count << " may be busy";
}

}  // namespace test
