#include "scheduler/queues/SplitDeque.hh"

#include "os/AsymmetricFence.hh"
#include "scheduler/queues/OverflowQueue.hh"
#include "tests/harness/Threads.hh"
#include "tests/scheduler/TestTasks.hh"

#include <atomic>
#include <chrono>
#include <cstddef>
#include <random>
#include <thread>
#include <vector>

namespace test {
namespace {

using namespace std::chrono_literals;
namespace tuning = PTL::detail::tuning;

constexpr int max_scan_depth = tuning::max_scan_depth;
constexpr int min_batch_length = tuning::min_batch_length;
constexpr int initial_capacity = tuning::initial_deque_capacity;

/// A fake group that counts the calls of the deque's batch steal callback.
struct FakeGroup : FakeScope {
    static void record_batch_steal(TaskScope& group) noexcept {
        ++static_cast<FakeGroup&>(group).batch_steal_count;
    }

    int batch_steal_count = 0;  ///< Written under the deque's lock.
};

/// Runs the thief's side of a forced publish. Returns false if it was not needed or not possible.
bool try_force_publish(detail::SplitDeque& deque) {
    if (!deque.begin_forced_publish()) return false;
    PTL::os::heavy_fence();
    deque.finish_forced_publish();
    return true;
}

/// An empty deque. The test's thread acts as both its owner and a thief.
class SplitDeque : public testing::Test {
protected:
    SplitDeque() { idle_workers.open_pool(); }

    /// Pushes tasks of `group` with the ids in [`first_id`, `last_id`).
    void push_tasks(int first_id, int last_id) {
        for (int id = first_id; id < last_id; ++id)
            deque.push_task(make_task(id, group.as_group()));
    }

    template <class Predicate>
    int pop_task_id(Predicate predicate) {
        TaskEntry task;
        return deque.try_pop_if(task, predicate) ? get_task_id(task) : no_task;
    }

    /// Pops all tasks as the owner, and returns their ids from the oldest to the newest.
    std::vector<int> pop_all_tasks() {
        std::vector<int> ids;
        for (int id = 0; (id = pop_task_id(is_any_task)) != no_task;) ids.insert(ids.begin(), id);
        return ids;
    }

    template <class Predicate = decltype(&is_any_task)>
    std::vector<int> steal_task_ids(Predicate predicate = is_any_task,
                                    std::size_t max_count = TaskBatch::capacity) {
        TaskBatch batch;
        deque.try_steal(batch, predicate, max_count);
        return get_task_ids(batch);
    }

    /// Parks a simulated worker, whose unparking increments `unpark_count`.
    void park_idle_worker() {
        parker.set_resume_callback([this] { ++unpark_count; });
        idle_workers.start_searching();
        idle_workers.prepare_park(parker);
        detail::IdleWorkers::park(parker);
    }

    detail::IdleWorkers idle_workers;
    detail::SplitDeque deque{idle_workers, true, FakeGroup::record_batch_steal};
    FakeGroup group;
    detail::IdleWorkers::Parker parker;
    int unpark_count = 0;
};

// The owner's end.

TEST_F(SplitDeque, EmptyDequeYieldsNoTask) {
    EXPECT_FALSE(deque.has_tasks());
    EXPECT_EQ(pop_task_id(is_any_task), no_task);
    EXPECT_FALSE(deque.try_discard_newest(is_any_task));
    EXPECT_THAT(steal_task_ids(), IsEmpty());
    EXPECT_EQ(deque.get_free_slot_count(), tuning::initial_deque_capacity);
}

TEST_F(SplitDeque, OwnerPopsPrivateAndPublicTasksNewestFirst) {
    push_tasks(0, 10);
    deque.publish_tasks();
    push_tasks(10, 20);
    EXPECT_TRUE(deque.has_tasks());
    EXPECT_EQ(pop_all_tasks(), make_id_range(0, 20));
    EXPECT_FALSE(deque.has_tasks());
}

TEST_F(SplitDeque, InlinePopFailsAtSplitAndIsUndone) {
    push_tasks(0, 2);  // A new deque publishes its first task, and keeps the second private.
    const TaskEntry* const private_task = deque.try_pop();
    ASSERT_NE(private_task, nullptr);
    EXPECT_EQ(get_task_id(*private_task), 1);
    EXPECT_EQ(deque.try_pop(), nullptr);
    EXPECT_TRUE(deque.undo_pop());
    EXPECT_THAT(pop_all_tasks(), ElementsAre(0));
}

TEST_F(SplitDeque, PopIfRemovesTaskFromMiddleUpToScanDepth) {
    push_tasks(0, max_scan_depth + 1);
    EXPECT_TRUE(deque.exceeds_scan_depth());
    EXPECT_EQ(pop_task_id(match_task_id(0)), no_task);
    EXPECT_EQ(pop_task_id(match_task_id(1)), 1);
    EXPECT_FALSE(deque.exceeds_scan_depth());
    EXPECT_EQ(pop_task_id(match_task_id(0)), 0);
    EXPECT_EQ(pop_all_tasks(), make_id_range(2, max_scan_depth + 1));
}

TEST_F(SplitDeque, DiscardRemovesOnlyMatchingNewestTask) {
    push_tasks(0, 3);
    EXPECT_FALSE(deque.try_discard_newest(match_task_id(1)));
    EXPECT_TRUE(deque.try_discard_newest(match_task_id(2)));
    deque.publish_tasks();
    EXPECT_TRUE(deque.try_discard_newest(match_task_id(1)));
    EXPECT_THAT(pop_all_tasks(), ElementsAre(0));
}

TEST_F(SplitDeque, PushedBatchIsPoppedOldestFirst) {
    TaskBatch batch;
    for (int id = 0; id < 4; ++id) batch.tasks[batch.size++] = make_task(id, group.as_group());
    deque.push_all_but_first(batch);
    for (const int expected_id : {1, 2, 3, no_task})
        EXPECT_EQ(pop_task_id(is_any_task), expected_id);
}

TEST_F(SplitDeque, OwnerMakesNewerHalfOfPublicTasksPrivate) {
    push_tasks(0, 5);
    deque.publish_tasks();
    EXPECT_EQ(pop_task_id(is_any_task), 4);
    EXPECT_THAT(steal_task_ids(), ElementsAre(0));
    EXPECT_THAT(steal_task_ids(), ElementsAre(1));
    EXPECT_THAT(steal_task_ids(), IsEmpty());
    EXPECT_THAT(pop_all_tasks(), ElementsAre(2, 3));
}

// Capacity.

TEST_F(SplitDeque, GrowsWhenFullAndShrinksOnlyWhenEmpty) {
    push_tasks(0, initial_capacity);
    EXPECT_EQ(deque.get_free_slot_count(), 0U);
    EXPECT_TRUE(deque.is_past_end(deque.get_tail()));
    deque.push_body(group.as_group(), NumberedBody{.id = initial_capacity});
    push_tasks(initial_capacity + 1, 1000);
    deque.shrink_if_empty();
    EXPECT_THAT(steal_task_ids(), ElementsAre(0));
    EXPECT_EQ(pop_all_tasks(), make_id_range(1, 1000));

    EXPECT_GT(deque.get_free_slot_count(), tuning::initial_deque_capacity);
    deque.shrink_if_empty();
    EXPECT_EQ(deque.get_free_slot_count(), tuning::initial_deque_capacity);
}

TEST_F(SplitDeque, ReusesStolenSlotsInsteadOfGrowing) {
    for (int id = 0; id < 4 * initial_capacity; ++id) {
        push_tasks(id, id + 1);
        ASSERT_THAT(steal_task_ids(), ElementsAre(id));
        ASSERT_LT(deque.get_free_slot_count(), tuning::initial_deque_capacity);
    }
}

// Stealing.

TEST_F(SplitDeque, ThiefTakesOldestTaskFromShortSequence) {
    push_tasks(0, min_batch_length - 1);
    deque.publish_tasks();
    EXPECT_THAT(steal_task_ids(), ElementsAre(0));
    EXPECT_EQ(group.batch_steal_count, 0);
}

TEST_F(SplitDeque, ThiefTakesHalfOfLongSequenceAndReportsIt) {
    FakeGroup other_group;
    push_tasks(0, min_batch_length);
    for (int id = 100; id < 120; ++id) deque.push_task(make_task(id, other_group.as_group()));
    deque.publish_tasks();
    EXPECT_EQ(steal_task_ids(), make_id_range(0, min_batch_length / 2));
    EXPECT_EQ(group.batch_steal_count, 1);
    EXPECT_EQ(other_group.batch_steal_count, 0);
}

TEST_F(SplitDeque, StolenBatchIsLimitedByMaxCountAndCapacity) {
    push_tasks(0, 200);
    deque.publish_tasks();
    EXPECT_THAT(steal_task_ids(is_any_task, 2), ElementsAre(0, 1));
    EXPECT_EQ(steal_task_ids().size(), TaskBatch::capacity);
}

TEST_F(SplitDeque, TasksWithoutGroupAreStolenAsOneSequence) {
    std::vector<FakeScope> futures(min_batch_length);
    for (int id = 0; FakeScope& future : futures) {
        deque.push_task(make_task(id, id % 2 == 0 ? future.as_future() : future.as_step()));
        ++id;
    }
    push_tasks(100, 120);
    deque.publish_tasks();
    EXPECT_EQ(steal_task_ids(), make_id_range(0, min_batch_length / 2));
}

TEST_F(SplitDeque, ThiefSkipsRejectedTasksUpToScanDepth) {
    push_tasks(0, max_scan_depth + 1);
    deque.publish_tasks();
    EXPECT_THAT(steal_task_ids(match_task_id(max_scan_depth)), IsEmpty());
    EXPECT_THAT(steal_task_ids(match_task_id(max_scan_depth - 1)), ElementsAre(max_scan_depth - 1));
    EXPECT_THAT(steal_task_ids(match_task_id(max_scan_depth)), ElementsAre(max_scan_depth));
    EXPECT_EQ(pop_all_tasks(), make_id_range(0, max_scan_depth - 1));
}

// Publishing.

TEST_F(SplitDeque, NextPushHandlesPublishRequest) {
    push_tasks(0, 3);
    EXPECT_FALSE(deque.is_publish_requested());
    EXPECT_THAT(steal_task_ids(), ElementsAre(0));
    EXPECT_THAT(steal_task_ids(), IsEmpty());
    EXPECT_TRUE(deque.is_publish_requested());

    push_tasks(3, 4);
    EXPECT_FALSE(deque.is_publish_requested());
    for (const int expected_id : {1, 2, 3}) EXPECT_THAT(steal_task_ids(), ElementsAre(expected_id));
}

TEST_F(SplitDeque, NextPopHandlesPublishRequestAndUnparksWorker) {
    push_tasks(0, 4);
    park_idle_worker();
    deque.request_publish();
    EXPECT_EQ(pop_task_id(is_any_task), 3);
    EXPECT_EQ(unpark_count, 1);
    for (const int expected_id : {0, 1, 2}) EXPECT_THAT(steal_task_ids(), ElementsAre(expected_id));
}

TEST_F(SplitDeque, PushNotifiesOnlyAfterRequest) {
    push_tasks(0, 1);
    park_idle_worker();
    push_tasks(1, 2);
    EXPECT_EQ(unpark_count, 0);
    deque.request_publish();
    push_tasks(2, 3);
    EXPECT_EQ(unpark_count, 1);
}

TEST_F(SplitDeque, RequestStaysPendingWhileDequeIsEmpty) {
    push_tasks(0, 1);
    deque.request_publish();
    EXPECT_THAT(pop_all_tasks(), ElementsAre(0));
    deque.publish_tasks();
    EXPECT_TRUE(deque.is_publish_requested());
}

TEST_F(SplitDeque, LongTasksArePublishedAtNextPopWhileWorkersAreIdle) {
    idle_workers.start_searching();
    idle_workers.start_searching();
    push_tasks(0, 4);
    EXPECT_TRUE(deque.is_publish_requested());
    EXPECT_THAT(steal_task_ids(match_task_id(1)), IsEmpty());
    EXPECT_EQ(pop_task_id(is_any_task), 3);
    EXPECT_THAT(steal_task_ids(match_task_id(2)), ElementsAre(2));
}

TEST_F(SplitDeque, ShortTasksStayPrivateWhileWorkersAreIdle) {
    idle_workers.start_searching();
    idle_workers.start_searching();
    idle_workers.record_task_duration(0ns);
    push_tasks(0, 4);
    EXPECT_EQ(pop_task_id(is_any_task), 3);
    EXPECT_THAT(steal_task_ids(match_task_id(2)), IsEmpty());
}

TEST_F(SplitDeque, ThrottleSuppressesOnlyRequestsOfThieves) {
    push_tasks(0, 2);
    deque.throttle_steal_requests(PTL::os::Clock::now() + 1h);
    EXPECT_THAT(steal_task_ids(), ElementsAre(0));
    EXPECT_THAT(steal_task_ids(), IsEmpty());
    EXPECT_FALSE(deque.is_publish_requested());
    deque.request_publish();
    EXPECT_TRUE(deque.is_publish_requested());
}

TEST_F(SplitDeque, ExpiredThrottleHasNoEffect) {
    push_tasks(0, 2);
    deque.throttle_steal_requests(PTL::os::Clock::now() - tuning::steal_backoff);
    EXPECT_THAT(steal_task_ids(), ElementsAre(0));
    EXPECT_TRUE(deque.is_publish_requested());
}

// Forced publishing.

TEST_F(SplitDeque, ForcedPublishNeedsRequestAndPrivateTask) {
    EXPECT_FALSE(try_force_publish(deque));
    push_tasks(0, 2);
    EXPECT_FALSE(try_force_publish(deque));
    deque.request_publish();
    EXPECT_TRUE(try_force_publish(deque));
    EXPECT_FALSE(try_force_publish(deque));
}

TEST_F(SplitDeque, ForcedPublishMakesTasksStealableWithoutOwner) {
    push_tasks(0, 3);
    EXPECT_THAT(steal_task_ids(), ElementsAre(0));
    EXPECT_THAT(steal_task_ids(), IsEmpty());
    ASSERT_TRUE(try_force_publish(deque));
    EXPECT_THAT(steal_task_ids(), ElementsAre(1));

    // The request must stay pending: the owner's inline pop would otherwise take a public task.
    EXPECT_EQ(deque.try_pop(), nullptr);
    EXPECT_FALSE(deque.undo_pop());
    EXPECT_THAT(pop_all_tasks(), ElementsAre(2));
}

TEST_F(SplitDeque, OwnerCannotClearRequestDuringForcedPublish) {
    push_tasks(0, 2);
    deque.request_publish();
    if (!deque.begin_forced_publish()) FAIL() << "the deque has a private task and a request";
    push_tasks(2, 3);
    EXPECT_TRUE(deque.is_publish_requested());
    // This pop fails, and leaves the tail below the split while the thief reads it.
    EXPECT_EQ(deque.try_pop(), nullptr);
    deque.finish_forced_publish();
    EXPECT_FALSE(deque.undo_pop());
    for (const int expected_id : {0, 1, 2}) EXPECT_THAT(steal_task_ids(), ElementsAre(expected_id));
}

TEST_F(SplitDeque, EveryTaskIsPublicWithoutHeavyFence) {
    detail::SplitDeque public_deque(idle_workers, false, FakeGroup::record_batch_steal);
    for (int id = 0; id < 3; ++id) public_deque.push_task(make_task(id, group.as_group()));
    EXPECT_FALSE(try_force_publish(public_deque));
    TaskEntry task;
    EXPECT_TRUE(public_deque.try_pop_if(task, match_task_id(2)));
    TaskBatch batch;
    EXPECT_TRUE(public_deque.try_steal(batch, match_task_id(1), 1));
    EXPECT_TRUE(public_deque.try_steal(batch, match_task_id(0), 1));
}

// Spilling.

TEST_F(SplitDeque, SpillPublicLeavesPrivateTasks) {
    detail::OverflowQueue overflow_queue;
    push_tasks(0, 3);
    EXPECT_TRUE(deque.spill_public(overflow_queue));
    EXPECT_FALSE(deque.spill_public(overflow_queue));
    TaskEntry task;
    ASSERT_TRUE(overflow_queue.try_pop_oldest(task));
    EXPECT_EQ(get_task_id(task), 0);
    EXPECT_TRUE(overflow_queue.is_empty());
    EXPECT_THAT(pop_all_tasks(), ElementsAre(1, 2));
}

TEST_F(SplitDeque, SpillAllReportsTasksLeftInClosedPool) {
    detail::OverflowQueue overflow_queue;
    push_tasks(0, 3);
    EXPECT_TRUE(deque.spill_all(overflow_queue));
    EXPECT_FALSE(deque.has_tasks());
    idle_workers.close_empty_pool();
    EXPECT_TRUE(deque.spill_all(overflow_queue));
    push_tasks(3, 4);
    EXPECT_FALSE(deque.spill_all(overflow_queue));

    std::vector<int> ids;
    for (TaskEntry task; overflow_queue.try_pop_oldest(task);) ids.push_back(get_task_id(task));
    EXPECT_EQ(ids, make_id_range(0, 4));
}

// Concurrency.

/// Pushes `task_count` tasks in bursts of random length, and pops some after each burst.
void run_random_owner(detail::SplitDeque& deque, FakeGroup& group, int task_count,
                      PopRecorder& recorder) {
    std::minstd_rand random;
    const auto has_odd_id = [](const TaskEntry& task) { return get_task_id(task) % 2 == 1; };
    TaskEntry task;
    for (int id = 0; id < task_count;) {
        // An occasional long burst makes the array grow while thieves read it.
        const auto max_burst_length = random() % 100 == 0 ? 3U * initial_capacity : 12U;
        for (auto count = random() % max_burst_length; count != 0 && id < task_count; --count)
            deque.push_task(make_task(id++, group.as_group()));
        if (random() % 16 == 0) std::this_thread::yield();
        if (deque.try_pop_if(task, has_odd_id)) recorder.record_pop(task);
        for (auto count = random() % 12; count != 0 && deque.try_pop_if(task, is_any_task); --count)
            recorder.record_pop(task);
        deque.shrink_if_empty();
    }
    while (deque.try_pop_if(task, is_any_task)) recorder.record_pop(task);
}

/// Runs an owner against an ordinary thief and one that forces a publish before each steal.
void expect_each_task_taken_once(bool has_heavy_fence) {
    constexpr int task_count = 50'000;
    detail::IdleWorkers idle_workers;
    detail::SplitDeque deque(idle_workers, has_heavy_fence, FakeGroup::record_batch_steal);
    FakeGroup group;
    PopRecorder recorder(task_count);
    std::atomic<bool> is_owner_done{false};

    run_on_threads(3, [&](int thread_index) {
        if (thread_index == 0) {
            run_random_owner(deque, group, task_count, recorder);
            is_owner_done = true;
            return;
        }
        for (TaskBatch batch; !is_owner_done;) {
            if (thread_index == 1) {
                deque.request_publish();
                try_force_publish(deque);
            }
            if (deque.try_steal(batch, is_any_task, TaskBatch::capacity)) {
                recorder.record_pops(batch);
            } else {
                std::this_thread::yield();
            }
        }
    });
    EXPECT_THAT(recorder.list_ids_not_popped_once(), IsEmpty());
}

TEST_F(SplitDeque, OwnerAndThievesTakeEachTaskOnce) {
    if (!PTL::os::enable_heavy_fence()) GTEST_SKIP() << "the system has no heavy fence";
    expect_each_task_taken_once(true);
}

TEST_F(SplitDeque, OwnerAndThievesTakeEachTaskOnceWithoutHeavyFence) {
    expect_each_task_taken_once(false);
}

}  // namespace
}  // namespace test
