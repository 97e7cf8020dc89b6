// A task's exception is rethrown by `join` or `get`, or else goes to the failure handler.

#include "tests/harness/Harness.hh"

#include <atomic>
#include <cstdlib>
#include <functional>
#include <stdexcept>
#include <string>

namespace test {
namespace {

using PTL::TaskGroup;

PTL_TEST_ON_POOLS(ExceptionHandling);

/// Has a return type so that it can be the task of a group with results.
int throw_runtime_error(const char* message) {
    throw std::runtime_error(message);
}

TEST_P(ExceptionHandling, JoinRethrowsAfterAllTasksHaveRun) {
    const auto run_scenario = [&] {
        std::atomic<int> run_count{0};
        TaskGroup<int> group(std::plus<>{}, &pool);
        for (int i = 0; i < 100; ++i)
            group.exec([&, i] { return i == 50 ? throw_runtime_error("bad row") : ++run_count; });
        group.wait();
        EXPECT_THAT([&] { group.join(); }, throws_with_message<std::runtime_error>("bad row"));
        EXPECT_EQ(run_count, 99);

        group.exec([] { return 5; });
        EXPECT_EQ(group.join(), 5);
    };
    run_scenario();
    run_on_pool(pool, run_scenario);
}

TEST_P(ExceptionHandling, PropagatesThroughNestedGroupsAndFutures) {
    TaskGroup<void> outer(&pool);
    outer.exec([] {
        TaskGroup<int> inner(std::plus<>{});
        inner.exec(
            [] { return PTL::async([] { return PTL::async(throw_runtime_error, "nested"); }); });
        inner.join();
    });
    EXPECT_THAT([&] { outer.join(); }, throws_with_message<std::runtime_error>("nested"));
}

TEST_P(ExceptionHandling, PreservesExceptionType) {
    TaskGroup<void> group(&pool);
    group.exec([] { throw 42; });
    EXPECT_THROW(group.join(), int);
}

TEST_P(ExceptionHandling, LeavesGroupEmptyWhenFoldThrows) {
    const auto fold = [](int total, int item) {
        return item == 3 ? throw_runtime_error("bad fold") : total + item;
    };
    TaskGroup<int> group(fold, &pool);
    for (const int task_count : {5, 500}) {
        for (int i = 0; i < task_count; ++i) group.exec([i] { return i; });
        EXPECT_THAT([&] { group.join(); }, throws_with_message<std::runtime_error>("bad fold"));
        group.exec([] { return 7; });
        EXPECT_EQ(group.join(), 7);
    }
}

TEST_P(ExceptionHandling, SkipsContinuations) {
    bool has_run = false;
    auto chain = PTL::async(pool, throw_runtime_error, "first link")
                     .then([&](int /*value*/) { has_run = true; })
                     .then([] {});
    EXPECT_THAT([&] { chain.get(); }, throws_with_message<std::runtime_error>("first link"));
    EXPECT_FALSE(has_run);
}

TEST_P(ExceptionHandling, ReportsExceptionsThatJoinDoesNotRethrow) {
    const FailureRecorder recorder;
    {
        TaskGroup<void> group(&pool);
        group.set_name("load %s");
        group.exec(throw_runtime_error, "first");
        group.wait();
        group.exec(throw_runtime_error, "second");
        EXPECT_THAT([&] { group.join(); }, throws_with_message<std::runtime_error>("first"));
        group.exec(throw_runtime_error, "cleared");
        group.clear();
        group.exec(throw_runtime_error, "last");
    }
    const std::string origin = "a task in group \"load %s\": ";
    EXPECT_THAT(recorder.get_messages(),
                ElementsAre(origin + "second", origin + "cleared", origin + "last"));
}

TEST_P(ExceptionHandling, ReportsExceptionsThatGetDoesNotRethrow) {
    const FailureRecorder recorder;
    PTL::async(pool, throw_runtime_error, "discarded").then([](int /*value*/) {});
    auto combined = PTL::when_all(PTL::async(pool, throw_runtime_error, "left"),
                                  PTL::async(pool, throw_runtime_error, "right"));
    EXPECT_THAT([&] { combined.get(); }, throws_with_message<std::runtime_error>("left"));
    pool.destroy_threadpool();
    EXPECT_THAT(recorder.get_messages(),
                testing::UnorderedElementsAre("a future: discarded", "a future: right"));
}

[[noreturn]] void discard_failing_future_and_exit() {
    PTL::set_failure_handler(nullptr);
    PTL::async(throw_runtime_error, "disk full");
    std::exit(0);
}

TEST(ExceptionHandling, DefaultHandlerWritesToStandardError) {
    EXPECT_EXIT(discard_failing_future_and_exit(), testing::ExitedWithCode(0),
                "PTL: unobserved exception from a future: disk full");
}

}  // namespace
}  // namespace test
