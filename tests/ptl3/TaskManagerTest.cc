// Tests of TaskManager and of the task objects VTask and PackagedTask.

#include "tests/harness/Harness.hh"

#include <future>
#include <memory>
#include <stdexcept>

namespace test {
namespace {

using PTL::PackagedTask;

PTL_TEST_ON_POOLS(TaskManager);
PTL_TEST_ON_POOLS(TaskObject);

int add_integers(int left, int right) {
    return left + right;
}

TEST_P(TaskManager, AsyncReturnsPackagedTaskOfExpectedType) {
    PTL::TaskManager manager(&pool, false);
    const int const_argument = 2;
    int call_count = 0;
    const std::shared_ptr<PackagedTask<int, int, int>> deduced_task =
        manager.async(add_integers, const_argument, 3);
    const std::shared_ptr<PackagedTask<double, int, int>> converting_task =
        manager.async<double>(add_integers, 4, 5);
    const std::shared_ptr<PackagedTask<void>> void_task =
        manager.async(std::function<void()>([&] { ++call_count; }));
    const std::shared_ptr<PackagedTask<void, int, int>> discarding_task =
        manager.async<void>(add_integers, 1, 1);

    EXPECT_EQ(deduced_task->get(), 5);
    EXPECT_EQ(converting_task->get_future().get(), 9.0);
    void_task->wait();
    void_task->wait();
    void_task->get();
    EXPECT_EQ(call_count, 1);
    EXPECT_THROW(deduced_task->get(), std::future_error);
    EXPECT_EQ(manager.size(), pool.size());
    EXPECT_EQ(PTL::TaskManager::GetInstance(), &manager);
}

TEST_P(TaskManager, PropagatesExceptionsAndWorksInsideTasks) {
    PTL::TaskManager manager(&pool, false);
    const auto throw_error = [] { throw std::runtime_error("injected error"); };
    const auto throws_error = throws_with_message<std::runtime_error>("injected error");
    EXPECT_THAT([&] { manager.async(throw_error)->get(); }, throws_error);
    std::future<void> std_future = manager.async(throw_error)->get_future();

    PTL::TaskGroup<int> group(std::plus<>{}, &pool);
    manager.exec(group, [&](int left) { return manager.async(add_integers, left, 2)->get(); }, 40);
    EXPECT_EQ(group.join(), 42);

    // ThreadSanitizer reports a false race if a worker's std::promise holds the last reference to
    // the exception, so join the workers first.
    pool.destroy_threadpool();
    EXPECT_THAT([&] { std_future.get(); }, throws_error);
}

TEST_P(TaskManager, StopsPoolOnlyIfManagePoolIsSet) {
    PTL::TaskManager(&pool, false).finalize();
    EXPECT_TRUE(pool.is_alive());
    struct DerivedManager : PTL::TaskManager {
        using PTL::TaskManager::TaskManager;
    };
    std::unique_ptr<PTL::TaskManager> manager = std::make_unique<DerivedManager>(&pool);
    manager.reset();
    EXPECT_FALSE(pool.is_alive());
}

TEST_P(TaskManager, RunsTasksInSubmissionOrderOnOneWorker) {
    TestPool single_worker_pool(1);
    PTL::TaskManager manager(&single_worker_pool);
    int next_value = 0;
    // <deque> is deliberately not included here: TaskManager.hh must provide it.
    std::deque<std::shared_ptr<PackagedTask<int>>> tasks;
    for (int i = 0; i < 5000; ++i) tasks.push_back(manager.async([&] { return next_value++; }));
    for (int expected = 0; !tasks.empty(); tasks.pop_front())
        ASSERT_EQ(tasks.front()->get(), expected++);
}

TEST_P(TaskObject, PackagedTaskRunsOnceWhetherQueuedOrCalled) {
    int product = 1;
    const auto queued_task =
        std::make_shared<PackagedTask<void, int&>>([](int& value) { value *= 3; }, product);
    std::future<void> completion = queued_task->get_future();
    pool.add_task(queued_task);
    completion.get();
    EXPECT_EQ(product, 3);
    EXPECT_THROW(pool.add_task(queued_task), std::future_error);

    PTL::Task<int, int, int> called_task(add_integers, 1, 2);
    called_task();
    EXPECT_EQ(called_task.get(), 3);
}

TEST_P(TaskObject, DestroyingUnstartedPackagedTaskBreaksPromise) {
    std::future<int> result = PackagedTask<int, int, int>(add_integers, 1, 2).get_future();
    EXPECT_THROW(result.get(), std::future_error);
}

TEST_P(TaskObject, AddTaskThrowsForNull) {
    EXPECT_THAT([&] { pool.add_task(nullptr); },
                throws_with_message<std::invalid_argument>("null task"));
}

TEST_P(TaskObject, AddTaskRunsAndReleasesSubclassOfVTask) {
    struct LatchTask : PTL::VTask {
        Latch has_run;
        void operator()() override { has_run.arrive(); }
    };
    const auto task = std::make_shared<LatchTask>();
    pool.add_task(task);
    task->has_run.wait();
    EXPECT_TRUE(wait_until([&] { return task.use_count() == 1; }));
}

}  // namespace
}  // namespace test
