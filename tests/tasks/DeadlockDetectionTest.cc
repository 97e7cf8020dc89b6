// A wait that would deadlock throws, and a wait that can still complete does not.

#include "tests/harness/Harness.hh"

#include <atomic>
#include <deque>
#include <memory>
#include <stdexcept>
#include <string>
#include <vector>

namespace test {
namespace {

using PTL::Future;
using PTL::TaskGroup;

PTL_TEST_ON_POOLS(DeadlockDetection);

auto throws_wait_cycle() {
    return throws_with_message<std::logic_error>(
        "deadlock while waiting for a Future: it depends on the calling task");
}

/// Waits until `task` has failed and the workers are done with its exception. ThreadSanitizer does
/// not see an exception's reference count, and would report its destruction as a data race.
void wait_until_exception_is_unshared(Future<void>& task, TestPool& pool) {
    task.wait();
    wait_until_workers_park(pool);
}

auto throws_dependency_cycle() {
    return throws_with_message<std::logic_error>("returned a Future that depends on the task");
}

/// Returns the last of `length` empty continuations after `input`.
Future<void> append_chain(Future<void> input, int length) {
    for (int i = 0; i < length; ++i) input = input.then([] {});
    return input;
}

TEST_P(DeadlockDetection, ThrowsWhenTaskWaitsForOwnContinuation) {
    Latch future_assigned;
    Future<void> continuation;
    continuation = PTL::async(pool, [&] {
                       future_assigned.wait();
                       EXPECT_THAT([&] { continuation.wait(); }, throws_wait_cycle());
                   }).then([] {});
    future_assigned.arrive();
    continuation.wait();
}

TEST_P(DeadlockDetection, ThrowsWhenTaskOfHeapGroupJoinsOuterGroup) {
    TaskGroup<void> outer(&pool);
    outer.exec([&] {
        const auto inner = std::make_unique<TaskGroup<void>>();
        Latch task_stolen(pool.size() > 1 ? 1 : 0);
        inner->exec([&] {
            task_stolen.arrive();
            outer.join();
        });
        task_stolen.wait();
        inner->join();
    });
    // Either wait may throw, and a second exception goes to the failure handler.
    const FailureRecorder recorder;
    EXPECT_THROW(outer.join(), std::logic_error);
}

TEST_P(DeadlockDetection, ThrowsWhenTasksOfTwoPoolsWaitForEachOthersGroups) {
    TestPool other_pool(1);
    TaskGroup<void> first_group(&pool);
    TaskGroup<void> second_group(&other_pool);
    first_group.set_name("first");
    second_group.set_name("second");
    Latch both_started(2);
    std::atomic<int> error_count{0};
    const auto wait_for_group = [&](TaskGroup<void>* group, const std::string& name) {
        both_started.arrive_and_wait();
        try {
            group->wait();
        } catch (const std::logic_error& error) {
            EXPECT_THAT(error.what(), HasSubstr("while waiting for TaskGroup \"" + name + "\": "));
            ++error_count;
        }
    };
    first_group.exec(wait_for_group, &second_group, "second");
    second_group.exec(wait_for_group, &first_group, "first");
    first_group.join();
    second_group.join();
    EXPECT_GE(error_count.load(), 1);
}

TEST_P(DeadlockDetection, FailsTaskThatReturnsOwnDependent) {
    for (const int chain_length : {0, 500}) {
        Latch future_assigned;
        Future<void> dependent;
        Future<void> task = PTL::async(pool, [&] {
            future_assigned.wait();
            return dependent.then([] {});
        });
        dependent = append_chain(PTL::async(pool, PTL::after(task), [] {}), chain_length);
        const FailureRecorder recorder;  // The dependents fail with the task's exception.
        future_assigned.arrive();
        wait_until_exception_is_unshared(task, pool);
        EXPECT_THAT([&] { task.get(); }, throws_dependency_cycle());
    }
}

TEST_P(DeadlockDetection, FailsTaskThatReturnsOneOfManyDependents) {
    Latch futures_assigned;
    std::vector<Future<void>> dependents;
    Future<void> task = PTL::async(pool, [&] {
        futures_assigned.wait();
        return std::move(dependents[dependents.size() / 2]);
    });
    while (dependents.size() < 5000)
        dependents.push_back(PTL::async(pool, PTL::after(task), [] {}));
    const FailureRecorder recorder;  // The dependents fail with the task's exception.
    futures_assigned.arrive();
    wait_until_exception_is_unshared(task, pool);
    EXPECT_THAT([&] { task.get(); }, throws_dependency_cycle());
    dependents.clear();
    pool.destroy_threadpool();
}

TEST_P(DeadlockDetection, AcceptsReturnedFutureBetweenTwoLongChains) {
    constexpr int chain_length = 3000;
    PTL::Promise<void> promise;
    Latch dependents_attached;
    Latch task_returning;
    Future<void> input_chain = append_chain(promise.get_future().then(pool, [] {}), chain_length);
    Future<void> task = PTL::async(pool, [&] {
        dependents_attached.wait();
        task_returning.arrive();
        return std::move(input_chain);
    });
    Future<void> dependent_chain = append_chain(std::move(task), chain_length);
    dependents_attached.arrive();
    task_returning.wait();
    wait_until_workers_park(pool);
    promise.set_value();
    EXPECT_NO_THROW(dependent_chain.get());
}

TEST_P(DeadlockDetection, ThrowsWhenAllWorkersOfTwoPoolsWaitForOtherPool) {
    PTL_SKIP_ON_TBB("such threads run the queued tasks as temporary workers");
    TestPool other_pool(2);
    const std::string pool_size_text =
        pool.size() == 1 ? "1 worker" : std::to_string(pool.size()) + " workers";
    const auto is_starvation_message = testing::AllOf(
        HasSubstr(": all workers of pool "), HasSubstr("(" + pool_size_text + ") and pool "),
        HasSubstr("(2 workers) are blocked on tasks queued on the other pool."));
    for (const bool uses_groups : {false, true}) {
        std::deque<TaskGroup<void>> groups;
        const std::size_t worker_count = pool.size() + other_pool.size();
        Latch all_started(static_cast<int>(worker_count));
        std::atomic<std::size_t> error_count{0};
        std::atomic<std::size_t> run_count{0};
        const auto wait_on_pool = [&](PTL::ThreadPool* target_pool, TaskGroup<void>* group) {
            all_started.arrive_and_wait();
            try {
                if (!uses_groups) return PTL::async(*target_pool, [&] { ++run_count; }).get();
                group->exec([&] { ++run_count; });
                group->wait();
            } catch (const std::logic_error& error) {
                EXPECT_THAT(error.what(), is_starvation_message);
                ++error_count;
            }
        };
        std::vector<Future<void>> waiters;
        for (std::size_t i = 0; i < worker_count; ++i) {
            TestPool& waiting_pool = i < pool.size() ? pool : other_pool;
            TestPool* const target_pool = i < pool.size() ? &other_pool : &pool;
            waiters.push_back(PTL::async(waiting_pool, wait_on_pool, target_pool,
                                         &groups.emplace_back(target_pool)));
        }
        PTL::when_all(std::move(waiters)).get();
        EXPECT_GE(error_count.load(), 1);
        EXPECT_TRUE(wait_until([&] { return run_count == worker_count; }));
    }
}

TEST(DeadlockDetection, IgnoresBlockedPoolsWhilePromiseCanWakeOne) {
    TestPool first_pool(1);
    TestPool second_pool(1);
    PTL::Promise<void> promise;
    Latch both_started(2);
    auto cross_pool_waiter = PTL::async(first_pool, [&] {
        both_started.arrive_and_wait();
        run_on_pool(second_pool, [] {});
    });
    auto promise_waiter = PTL::async(second_pool, [&, future = promise.get_future()] {
        both_started.arrive_and_wait();
        future.wait();
    });
    both_started.wait();
    wait_until_other_threads_sleep();
    promise.set_value();
    EXPECT_NO_THROW(PTL::when_all(std::move(cross_pool_waiter), std::move(promise_waiter)).get());
}

TEST(DeadlockDetection, IgnoresBlockedPoolsWhileThirdPoolCanAddDependency) {
    PTL_SKIP_ON_TBB("a waiting thread helps only one pool");
    TestPool first_pool(1);
    TestPool second_pool(1);
    TestPool third_pool(1);
    Latch both_started(2);
    Latch future_assigned;
    Future<void> queued_task;
    auto waiter = PTL::async(second_pool, [&] {
        both_started.arrive();
        future_assigned.wait();
        queued_task.wait();
    });
    // Once this wait begins, the first pool's worker depends on `queued_task` and runs it.
    const auto wait_after_other_pools_block = [&] {
        wait_until_other_threads_sleep();
        queued_task.wait();
    };
    run_on_pool(first_pool, [&] {
        both_started.arrive_and_wait();
        queued_task = PTL::async(first_pool, [] {});
        future_assigned.arrive();
        PTL::when_all(PTL::async(second_pool, [] {}),
                      PTL::async(third_pool, wait_after_other_pools_block))
            .get();
    });
    EXPECT_NO_THROW(waiter.get());
}

TEST_P(DeadlockDetection, ThrowsWhenNodeWaitsForOwnRunButAllowsDestroyingGraph) {
    auto graph = std::make_unique<PTL::Graph>();
    Latch future_assigned;
    Future<void> run;
    bool has_successor_run = false;
    const auto first_node = graph->add([&] {
        future_assigned.wait();
        EXPECT_THAT([&] { run.wait(); }, throws_wait_cycle());
        graph.reset();
    });
    first_node.precede(graph->add([&] { has_successor_run = true; }));
    run = graph->run(pool);
    future_assigned.arrive();
    run.wait();
    EXPECT_TRUE(has_successor_run);
}

void destroy_group_in_own_task() {
    TestPool pool(2);
    Latch reference_released;
    auto group = std::make_shared<TaskGroup<void>>(&pool);
    group->exec([group, &reference_released] { reference_released.wait(); });
    group.reset();
    reference_released.arrive();
    pool.destroy_threadpool();
}

TEST(DeadlockDetection, AbortsWhenTaskDestroysOwnGroup) {
    EXPECT_DEATH(destroy_group_in_own_task(), "destroyed by one of its own tasks");
}

}  // namespace
}  // namespace test
