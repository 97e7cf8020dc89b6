// Tests of `TaskGroup`: closures, lifetime, cancellation and pool selection.

#include "tests/harness/Harness.hh"

#include <array>
#include <atomic>
#include <cstdint>
#include <functional>
#include <memory>
#include <numeric>
#include <stdexcept>
#include <string>
#include <vector>

namespace test {
namespace {

using PTL::TaskGroup;

PTL_TEST_ON_POOLS(TaskGroups);

TEST_P(TaskGroups, CopyArgumentsLikeStdThread) {
    std::string source = "before";
    std::string destination;
    struct Counter {
        int total = 0;
        void add_amount(const std::unique_ptr<int>& amount) { total += *amount; }
    } counter;

    TaskGroup<void> group(&pool);
    group.exec([](const std::string& from, std::string& to) { to = from; }, source,
               std::ref(destination));
    source = "after";
    group.run(&Counter::add_amount, &counter, std::make_unique<int>(5));
    group.join();
    EXPECT_EQ(destination, "before");
    EXPECT_EQ(counter.total, 5);
}

/// Checks that a closure of `WordCount` words keeps its contents and its `Alignment` when queued.
template <std::size_t WordCount, std::size_t Alignment = 8>
void expect_closure_intact(TestPool& pool) {
    struct alignas(Alignment) Payload {
        std::array<std::size_t, WordCount> words;
    } payload{};
    std::iota(payload.words.begin(), payload.words.end(), 1UZ);
    const auto task = [payload] {
        EXPECT_EQ(reinterpret_cast<std::uintptr_t>(&payload) % Alignment, 0U);
        EXPECT_EQ(std::accumulate(payload.words.begin(), payload.words.end(), 0UZ),
                  WordCount * (WordCount + 1) / 2);
        return 1;
    };
    const auto submit_task = [&] {
        TaskGroup<void> without_results(&pool);
        TaskGroup<int> with_results(std::plus<>{}, &pool);
        without_results.exec(task);
        with_results.exec(task);
        EXPECT_EQ(with_results.join(), 1);
    };
    submit_task();
    run_on_pool(pool, submit_task);
}

TEST_P(TaskGroups, AcceptClosuresOfAnySizeAndAlignment) {
    // The inline storage holds 6 words, or 5 in a group with results.
    expect_closure_intact<5>(pool);
    expect_closure_intact<6>(pool);
    expect_closure_intact<7>(pool);
    expect_closure_intact<4, 16>(pool);
    expect_closure_intact<6, 16>(pool);
    expect_closure_intact<1, 256>(pool);
    expect_closure_intact<5000>(pool);
}

TEST_P(TaskGroups, DestroyClosuresBeforeWaitReturns) {
    const auto token = std::make_shared<int>();
    TaskGroup<void> group(&pool);
    for (int i = 0; i < 1000; ++i) group.exec([token, move_only = std::make_unique<int>()] {});
    group.wait();
    EXPECT_EQ(token.use_count(), 1);
}

TEST_P(TaskGroups, RemainUsableWhenClosureCopyThrows) {
    struct ThrowingCopyTask {
        ThrowingCopyTask() = default;
        ThrowingCopyTask(const ThrowingCopyTask& /*other*/) {
            throw std::runtime_error("copy failed");
        }
        int operator()() const { return 1; }
    };
    TaskGroup<int> group(std::plus<>{}, &pool);
    group.exec([] { return 2; });
    EXPECT_THAT([&] { group.exec(ThrowingCopyTask()); },
                throws_with_message<std::runtime_error>("copy failed"));
    EXPECT_EQ(group.join(), 2);
}

TEST_P(TaskGroups, WaitInDestructor) {
    bool is_complete = false;
    {
        TaskGroup<void> group(&pool);
        group.exec([&] {
            sleep_for_observation_window();  // Gives the destructor the chance to return early.
            is_complete = true;
        });
    }
    EXPECT_TRUE(is_complete);
}

TEST_P(TaskGroups, CountPendingTasks) {
    Latch count_checked;
    std::atomic<int> completed_count{0};
    TaskGroup<void> group(&pool);
    EXPECT_EQ(group.pending(), 0);
    for (int i = 0; i < 100; ++i) group.exec([&] { ++completed_count; });
    for (int i = 0; i < 20; ++i) group.exec([&] { count_checked.wait(); });
    // Tasks start in any order, so some short ones may still be queued when all workers block.
    wait_until_other_threads_sleep();
    EXPECT_TRUE(wait_until([&] { return group.pending() == 120 - completed_count; }))
        << group.pending();
    count_checked.arrive();
    group.wait();
    EXPECT_EQ(group.pending(), 0);
}

TEST_P(TaskGroups, CompleteWhenReturnedFuturesComplete) {
    std::vector<PTL::Promise<int>> promises(20);
    Latch all_started(20);
    const auto token = std::make_shared<int>();
    TaskGroup<int> group([](int& total, int bit) { return (total * 2) + bit; }, &pool);
    for (auto& promise : promises) {
        group.exec([&, token] {
            auto future = promise.get_future();
            all_started.arrive();
            return future;
        });
    }
    all_started.wait();  // There are more tasks than workers, so a suspended task holds none.
    wait_until_workers_park(pool);
    EXPECT_EQ(group.pending(), 20);
    EXPECT_EQ(token.use_count(), 21);

    for (std::size_t i = promises.size(); i-- > 0;) promises[i].set_value(i < 4 ? 1 : 0);
    EXPECT_EQ(group.join(), 0xF0000);
    EXPECT_EQ(token.use_count(), 1);
}

TEST(TaskGroups, SkipUnstartedTasksFromCancelUntilNextWait) {
    TestPool pool(1);
    const auto token = std::make_shared<int>();
    const auto run_scenario = [&] {
        TaskGroup<int> group(std::plus<>{}, &pool);
        group.exec([&] {
            for (int i = 0; i < 100; ++i) group.exec([token] { return 100; });
            group.cancel();
            EXPECT_TRUE(group.is_cancelled());
            group.exec([] { return 1000; });
            return 1;
        });
        EXPECT_EQ(group.join(), 1);
        EXPECT_EQ(token.use_count(), 1);

        group.cancel();
        group.wait();
        group.exec([] { return 2; });
        EXPECT_EQ(group.join(), 2);
    };
    run_scenario();
    run_on_pool(pool, run_scenario);
}

TEST(TaskGroups, UsePoolOfCallingWorkerOrDefaultPool) {
    TestPool pool(1);
    EXPECT_EQ(run_on_pool(pool, [] { return TaskGroup<void>().pool(); }), &pool);

    TaskGroup<void> group;
    EXPECT_EQ(group.pool(), &PTL::default_pool());
    group.set_pool(&pool);
    const PTL::ThreadPool* executing_pool = nullptr;
    group.exec([&] { executing_pool = get_current_pool(); });
    group.set_pool(nullptr);
    EXPECT_EQ(executing_pool, &pool);
    EXPECT_EQ(group.pool(), nullptr);
    group.set_pool(&pool);
    EXPECT_EQ(group.pool(), &pool);
}

TEST(TaskGroups, RunTasksInlineBeyondMaxDepth) {
    TestPool pool(1);
    std::vector<bool> ran_inline;
    const std::function<void()> run_next_level = [&] {
        if (ran_inline.size() == 4) return;
        const std::size_t level = ran_inline.size();
        ran_inline.push_back(false);
        bool is_inside_exec = true;
        TaskGroup<void, void, 3> group;
        group.exec([&] {
            ran_inline[level] = is_inside_exec;
            run_next_level();
        });
        is_inside_exec = false;
        group.wait();
    };
    run_on_pool(pool, run_next_level);
    EXPECT_THAT(ran_inline, ElementsAre(false, false, true, true));
}

}  // namespace
}  // namespace test
