#include "scheduler/queues/OverflowQueue.hh"

#include "tests/harness/Threads.hh"
#include "tests/scheduler/TestTasks.hh"

#include <array>
#include <cstddef>
#include <vector>

namespace test {
namespace {

namespace tuning = PTL::detail::tuning;

class OverflowQueue : public testing::Test {
protected:
    void push_task(int id, TaskScopePtr scope) {
        queue.push_tasks(std::array{make_task(id, scope, &skipped_ids)});
    }

    int pop_from_scope(const TaskScope& scope) {
        TaskEntry task;
        return queue.try_pop_from_scope(scope, task) ? get_task_id(task) : no_task;
    }

    /// Empties the queue, and returns the ids from the oldest to the newest.
    std::vector<int> pop_all_tasks() {
        std::vector<int> ids;
        for (TaskEntry task; queue.try_pop_oldest(task);) ids.push_back(get_task_id(task));
        return ids;
    }

    detail::OverflowQueue queue;
    FakeScope first_scope;
    FakeScope second_scope;
    std::vector<int> skipped_ids;
};

bool has_odd_id(const TaskEntry& task) noexcept {
    return get_task_id(task) % 2 == 1;
}

TEST_F(OverflowQueue, EmptyQueueYieldsNoTask) {
    queue.push_tasks({});
    TaskEntry task;
    EXPECT_TRUE(queue.is_empty());
    EXPECT_FALSE(queue.try_pop_oldest(task));
    EXPECT_FALSE(queue.try_pop_if(is_any_task, task));
    EXPECT_EQ(pop_from_scope(first_scope), no_task);
    EXPECT_EQ(queue.remove_stale_entries(has_odd_id), 0U);
}

TEST_F(OverflowQueue, PopsInPushOrderAcrossScopes) {
    queue.push_tasks(std::array{make_task(0, first_scope.as_group()),
                                make_task(1, second_scope.as_future()),
                                make_task(2, first_scope.as_group())});
    push_task(3, second_scope.as_step());
    EXPECT_FALSE(queue.is_empty());
    EXPECT_THAT(pop_all_tasks(), ElementsAre(0, 1, 2, 3));
    EXPECT_TRUE(queue.is_empty());
}

TEST_F(OverflowQueue, PopsByScopeFromMiddleOfQueue) {
    for (int id = 0; id < 6; ++id)
        push_task(id, id % 3 == 1 ? second_scope.as_step() : first_scope.as_group());
    EXPECT_EQ(pop_from_scope(second_scope), 1);
    EXPECT_TRUE(queue.has_tasks_in_scope(second_scope));
    EXPECT_EQ(pop_from_scope(second_scope), 4);
    EXPECT_FALSE(queue.has_tasks_in_scope(second_scope));
    EXPECT_EQ(pop_from_scope(second_scope), no_task);
    EXPECT_THAT(pop_all_tasks(), ElementsAre(0, 2, 3, 5));
}

TEST_F(OverflowQueue, DoesNotIndexSingleTaskFuturesByScope) {
    push_task(0, first_scope.as_future());
    EXPECT_FALSE(queue.has_tasks_in_scope(first_scope));
    EXPECT_EQ(pop_from_scope(first_scope), no_task);
    EXPECT_THAT(pop_all_tasks(), ElementsAre(0));
}

TEST_F(OverflowQueue, PopIfTestsOnlyOldestTaskOfEachScope) {
    push_task(0, first_scope.as_group());
    push_task(1, first_scope.as_group());
    push_task(2, second_scope.as_group());
    TaskEntry task;
    EXPECT_FALSE(queue.try_pop_if(match_task_id(1), task));
    ASSERT_TRUE(queue.try_pop_if(match_task_id(2), task));
    EXPECT_EQ(get_task_id(task), 2);
    EXPECT_THAT(pop_all_tasks(), ElementsAre(0, 1));
}

TEST_F(OverflowQueue, PopIfTestsBoundedNumberOfScopes) {
    std::array<FakeScope, tuning::max_scanned_scope_count + 10> groups;
    for (FakeScope& group : groups) push_task(0, group.as_group());
    int call_count = 0;
    const auto reject_task = [&](const TaskEntry& /*task*/) {
        ++call_count;
        return false;
    };
    TaskEntry task;
    EXPECT_FALSE(queue.try_pop_if(reject_task, task));
    EXPECT_EQ(call_count, tuning::max_scanned_scope_count);
}

TEST_F(OverflowQueue, RemovesStaleFutureEntriesExceptNewest) {
    push_task(11, second_scope.as_group());
    for (int id = 1; id <= 5; ++id) push_task(id, first_scope.as_future());
    EXPECT_EQ(queue.remove_stale_entries(has_odd_id), 2U);
    EXPECT_THAT(skipped_ids, ElementsAre(1, 3));
    push_task(6, first_scope.as_future());
    EXPECT_THAT(pop_all_tasks(), ElementsAre(11, 2, 4, 5, 6));
}

TEST_F(OverflowQueue, EachTaskIsPoppedOnceByConcurrentThreads) {
    constexpr int thread_count = 4;
    constexpr int task_count = 8000;
    std::array<FakeScope, 3> groups;
    const auto get_group = [&](int id) -> FakeScope& {
        return groups[static_cast<std::size_t>(id) % groups.size()];
    };
    const auto try_pop_task = [&](int id, TaskEntry& task) {
        if (id % 3 == 0) return queue.try_pop_from_scope(get_group(id / 3), task);
        return id % 3 == 1 ? queue.try_pop_if(has_odd_id, task) : queue.try_pop_oldest(task);
    };
    PopRecorder recorder(task_count);

    run_on_threads(thread_count, [&](int thread_index) {
        TaskEntry task;
        for (int id = thread_index; id < task_count; id += thread_count) {
            push_task(id, get_group(id).as_group());
            if (try_pop_task(id, task)) recorder.record_pop(task);
        }
        while (queue.try_pop_oldest(task)) recorder.record_pop(task);
    });
    EXPECT_THAT(recorder.list_ids_not_popped_once(), IsEmpty());
    EXPECT_TRUE(queue.is_empty());
}

}  // namespace
}  // namespace test
