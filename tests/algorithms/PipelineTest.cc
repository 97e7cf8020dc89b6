#include "tests/harness/Harness.hh"

#include <climits>
#include <cstdint>
#include <memory>

namespace {

using namespace test;
using PTL::parallel_stage;
using PTL::serial_stage;

PTL_TEST_ON_POOLS(Pipeline);

/// Returns a source of the integers in [0, `end`). It fails the test if it is called again after it
/// has signaled the end of input.
auto make_counting_source(int end) {
    return [next_value = 0, end]() mutable {
        EXPECT_LE(next_value, end) << "the source was called after the end of input";
        return ++next_value > end ? std::nullopt : std::optional(next_value - 1);
    };
}

TEST_P(Pipeline, PreservesOrderAndLimitsItemsInFlight) {
    for (const std::size_t max_in_flight : {1UZ, 2UZ, 5UZ, std::size_t{SIZE_MAX}}) {
        for (const int item_count : {0, 1, 5, 3000}) {
            std::atomic<std::size_t> in_flight_count{0};
            std::vector<int> middle_stage_items;
            std::vector<int> last_stage_items;
            PTL::parallel_pipeline(
                pool, max_in_flight, make_counting_source(item_count),
                parallel_stage([&](int item) {
                    EXPECT_LE(++in_flight_count, max_in_flight);
                    if (item % 64 == 0) std::this_thread::yield();
                    return std::make_unique<std::string>(std::to_string(item));
                }),
                serial_stage([&](std::unique_ptr<std::string>& text) {
                    middle_stage_items.push_back(std::stoi(*text));
                }),
                parallel_stage([](std::unique_ptr<std::string> text) { return std::stoi(*text); }),
                serial_stage([&](int item) {
                    last_stage_items.push_back(item);
                    --in_flight_count;
                }));
            ASSERT_EQ(middle_stage_items, make_iota_vector(item_count));
            ASSERT_EQ(last_stage_items, middle_stage_items);
        }
    }
}

TEST_P(Pipeline, AcceptsFuturesFromEachStageInsideTask) {
    std::vector<int> output;
    run_on_pool(pool, [&] {
        PTL::parallel_pipeline(
            4,
            [source = make_counting_source(300)]() mutable { return PTL::async(std::ref(source)); },
            parallel_stage(
                [](int item) { return PTL::async([item] { return std::vector{item - 1}; }); }),
            parallel_stage(
                [](std::vector<int>& item) { return PTL::async([&item] { ++item[0]; }); }),
            serial_stage([&](const std::vector<int>& item) {
                return PTL::async([&] { output.push_back(item[0]); });
            }));
    });
    EXPECT_EQ(output, make_iota_vector(300));
}

TEST_P(Pipeline, DoesNotBlockWorkerOnReturnedFuture) {
    // No promise is set until all items, which outnumber the workers, have returned their futures.
    std::vector<PTL::Promise<void>> promises(20);
    std::atomic<std::size_t> suspended_count{0};
    const auto suspend_item = [&](int item) {
        auto future = promises[static_cast<std::size_t>(item)].get_future();
        if (++suspended_count == promises.size()) {
            for (auto& promise : promises) promise.set_value();
        }
        return future;
    };
    PTL::parallel_pipeline(pool, promises.size(), make_counting_source(20),
                           parallel_stage(suspend_item));
    EXPECT_EQ(suspended_count.load(), 20U);
}

TEST_P(Pipeline, RunsBlockingItemsConcurrentlyAfterShortItems) {
    PTL_SKIP_ON_TBB("there are only as many threads as CPUs");
    constexpr int short_item_count = 5000;
    const int worker_count = static_cast<int>(pool.size());
    Latch all_started(worker_count);
    PTL::parallel_pipeline(pool, pool.size(), make_counting_source(short_item_count + worker_count),
                           parallel_stage([&](int item) {
                               if (item >= short_item_count) all_started.arrive_and_wait();
                           }));
}

TEST_P(Pipeline, CompletesEarlierItemsAndDiscardsLaterOnesOnException) {
    const auto lifetime_probe = std::make_shared<int>();
    std::vector<int> output;
    const auto run_pipeline = [&] {
        PTL::parallel_pipeline(
            pool, 8, make_counting_source(INT_MAX), parallel_stage([&](int item) {
                if (item == 100) throw std::runtime_error("corrupt item");
                return std::pair(item, lifetime_probe);
            }),
            serial_stage([&](const auto& item) { output.push_back(item.first); }));
    };
    EXPECT_THAT(run_pipeline, throws_with_message<std::runtime_error>("corrupt item"));
    EXPECT_EQ(output, make_iota_vector(100));
    EXPECT_EQ(lifetime_probe.use_count(), 1);
}

TEST_P(Pipeline, StopsWhenCallingGroupIsCancelled) {
    PTL::TaskGroup<void> group(&pool);
    const auto cancel_at_item_50 = [&](int item) {
        if (item == 50) group.cancel();
    };
    group.exec([&] {
        EXPECT_THROW(PTL::parallel_pipeline(4, make_counting_source(INT_MAX),
                                            serial_stage(cancel_at_item_50)),
                     PTL::Cancelled);
    });
    group.join();
}

TEST(Pipeline, DoesNotRecurseWithZeroWorkers) {
    TestPool pool(0);
    std::int64_t sum = 0;
    PTL::parallel_pipeline(pool, 3, make_counting_source(200'000),
                           serial_stage([&](int item) { sum += item; }));
    EXPECT_EQ(sum, 19'999'900'000);
}

TEST(Pipeline, ThrowsForZeroItemsInFlight) {
    TestPool pool(0);
    EXPECT_THAT([&] { PTL::parallel_pipeline(pool, 0, make_counting_source(1)); },
                throws_with_message<std::invalid_argument>("at least 1"));
}

/// Returns 1 if `fn` throws the `std::logic_error` of deadlock detection, and otherwise 0.
template <class Fn>
int count_deadlock_errors(Fn fn) {
    try {
        fn();
        return 0;
    } catch (const std::logic_error&) {
        return 1;
    }
}

// The only worker of each pool waits for a pipeline that is queued on the other pool.
TEST(Pipeline, DoesNotStartAfterDeadlockErrorHasUnwoundCaller) {
    PTL_SKIP_ON_TBB("a waiting thread runs the other pool's tasks as a temporary worker");
    TestPool first_pool(1);
    TestPool second_pool(1);
    Latch both_started(2);
    std::atomic<int> item_count{0};
    const auto run_pipeline_on = [&](PTL::ThreadPool* stage_pool) {
        both_started.arrive_and_wait();
        return count_deadlock_errors([&] {
            PTL::parallel_pipeline(*stage_pool, 2, make_counting_source(4),
                                   serial_stage([&](int) { ++item_count; }));
        });
    };
    auto first = PTL::async(first_pool, run_pipeline_on, &second_pool);
    auto second = PTL::async(second_pool, run_pipeline_on, &first_pool);
    EXPECT_EQ(first.get() + second.get(), 1);
    first_pool.destroy_threadpool();
    second_pool.destroy_threadpool();
    EXPECT_EQ(item_count.load(), 4) << "only the pipeline that did not throw may run";
}

// A suspended item is ready to resume on `stage_pool`, whose only worker waits for a task that is
// queued behind the pipeline's caller.
TEST(Pipeline, DrainsItemsBeforeRethrowingDeadlockError) {
    PTL_SKIP_ON_TBB("a waiting thread runs the other pool's tasks as a temporary worker");
    TestPool caller_pool(1);
    TestPool stage_pool(1);
    PTL::Promise<void> promise;
    PTL::Future<int> blocking_task;
    std::atomic<bool> has_pipeline_returned{false};
    const auto resume_item_and_block = [&] {
        promise.set_value();
        wait_until_other_threads_sleep();  // Deadlock detection prefers the older wait.
        return count_deadlock_errors([&] { PTL::async(caller_pool, [] {}).get(); });
    };
    const auto suspend_item = [&](int) {
        blocking_task = PTL::async(stage_pool, resume_item_and_block);
        return promise.get_future();
    };
    const auto check_caller_is_waiting = [&](int) { EXPECT_FALSE(has_pipeline_returned.load()); };

    const int caller_error_count = run_on_pool(caller_pool, [&] {
        const int error_count = count_deadlock_errors([&] {
            PTL::parallel_pipeline(stage_pool, 1, make_counting_source(1),
                                   serial_stage(suspend_item),
                                   serial_stage(check_caller_is_waiting));
        });
        has_pipeline_returned = true;
        return error_count;
    });
    // The item can be drained only after the other wait has thrown.
    EXPECT_EQ(blocking_task.get(), 1) << "errors in the caller: " << caller_error_count;
    stage_pool.destroy_threadpool();
}

}  // namespace
