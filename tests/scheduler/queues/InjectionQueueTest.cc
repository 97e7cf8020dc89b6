// Tests of an injection queue, of the list of a pool's queues, and of a worker's consumer.

#include "scheduler/queues/InjectionQueue.hh"

#include "os/AsymmetricFence.hh"
#include "scheduler/queues/InjectionQueueConsumer.hh"
#include "scheduler/queues/InjectionQueueList.hh"
#include "tests/harness/Threads.hh"
#include "tests/scheduler/TestTasks.hh"

#include <algorithm>
#include <atomic>
#include <chrono>
#include <cstddef>
#include <thread>
#include <tuple>
#include <vector>

namespace test {
namespace {

using namespace std::chrono_literals;
using PTL::detail::InjectionQueue;
using PTL::detail::InjectionQueueList;

constexpr int slots_per_segment = InjectionQueue::slots_per_segment;

/// Pushes the tasks with ids in [`first_id`, `last_id`).
void push_tasks(InjectionQueue& queue, int first_id, int last_id) {
    for (int id = first_id; id < last_id; ++id) std::ignore = queue.push(make_task(id));
}

std::vector<int> pop_batch(InjectionQueue& queue, std::size_t consumer_count = 1,
                           std::size_t max_count = TaskBatch::capacity) {
    TaskBatch batch;
    queue.try_pop_batch(batch, consumer_count, max_count);
    return get_task_ids(batch);
}

std::vector<int> pop_all_tasks(InjectionQueue& queue) {
    std::vector<int> ids;
    while (queue.has_tasks()) {
        const std::vector<int> batch_ids = pop_batch(queue);
        ids.insert(ids.end(), batch_ids.begin(), batch_ids.end());
    }
    return ids;
}

TEST(InjectionQueue, EmptyQueueYieldsNoBatch) {
    InjectionQueue queue(true);
    TaskBatch batch;
    EXPECT_FALSE(queue.has_tasks());
    EXPECT_FALSE(queue.try_pop_batch(batch, 1).has_popped);
}

TEST(InjectionQueue, BatchIsLengthDividedByConsumerCountRoundedUp) {
    InjectionQueue queue(true);
    push_tasks(queue, 0, 10);
    TaskBatch batch;
    const InjectionQueue::PopResult result = queue.try_pop_batch(batch, 4);
    EXPECT_THAT(get_task_ids(batch), ElementsAre(0, 1, 2));
    EXPECT_EQ(result.observed_tail, queue.get_tail());
    EXPECT_EQ(result.remaining_count, 7U);
    EXPECT_THAT(pop_batch(queue, 100), ElementsAre(3));
}

TEST(InjectionQueue, BatchIsLimitedByMaxCountAndCapacity) {
    InjectionQueue queue(true);
    push_tasks(queue, 0, 200);
    EXPECT_THAT(pop_batch(queue, 1, 2), ElementsAre(0, 1));
    EXPECT_EQ(pop_batch(queue).size(), TaskBatch::capacity);
}

TEST(InjectionQueue, BatchStopsAtSegmentBoundary) {
    InjectionQueue queue(true);
    push_tasks(queue, 0, slots_per_segment - 2);
    pop_all_tasks(queue);
    push_tasks(queue, 0, 5);
    EXPECT_THAT(pop_batch(queue), ElementsAre(0, 1));
    EXPECT_THAT(pop_batch(queue), ElementsAre(2, 3, 4));
}

TEST(InjectionQueue, KeepsFifoOrderAcrossNewAndRecycledSegments) {
    InjectionQueue queue(true);
    for (const int task_count :
         {slots_per_segment, slots_per_segment - 1, 1, slots_per_segment + 1, 2000}) {
        push_tasks(queue, 0, task_count);
        EXPECT_EQ(pop_all_tasks(queue), make_id_range(0, task_count));
        EXPECT_EQ(queue.get_head(), queue.get_tail());
    }
}

TEST(InjectionQueue, EachNotificationRequestFailsOnePush) {
    for (const bool has_heavy_fence : {true, false}) {
        InjectionQueue queue(has_heavy_fence);
        EXPECT_FALSE(queue.push(make_task(0)));  // A new queue has a request.
        EXPECT_TRUE(queue.push(make_task(1)));
        queue.request_push_notification();
        EXPECT_FALSE(queue.push(make_task(2)));
        EXPECT_TRUE(queue.push(make_task(3)));
        EXPECT_THAT(pop_all_tasks(queue), ElementsAre(0, 1, 2, 3));
    }
}

TEST(InjectionQueue, ConcurrentConsumersPopEachTaskOnceAndInOrder) {
    constexpr int task_count = 50'000;
    InjectionQueue queue(PTL::os::enable_heavy_fence());
    PopRecorder recorder(task_count);
    std::atomic<bool> is_producer_done{false};

    run_on_threads(4, [&](int thread_index) {
        if (thread_index == 0) {
            push_tasks(queue, 0, task_count);
            is_producer_done = true;
            return;
        }
        TaskBatch batch;
        for (int last_id = no_task; !is_producer_done || queue.has_tasks();) {
            if (!queue.try_pop_batch(batch, static_cast<std::size_t>(thread_index)).has_popped) {
                std::this_thread::yield();
                continue;
            }
            const std::vector<int> ids = get_task_ids(batch);
            EXPECT_TRUE(last_id < ids.front() && std::ranges::is_sorted(ids));
            last_id = ids.back();
            recorder.record_pops(batch);
        }
    });
    EXPECT_THAT(recorder.list_ids_not_popped_once(), IsEmpty());
}

std::size_t count_queues(InjectionQueueList& list) {
    std::size_t queue_count = 0;
    list.for_each([&](InjectionQueue& /*queue*/) { ++queue_count; });
    return queue_count;
}

TEST(InjectionQueueList, ReusesReleasedNodeWithItsTasks) {
    InjectionQueueList list(true);
    EXPECT_EQ(count_queues(list), 0U);
    InjectionQueueList::Node& first = list.acquire_node();
    EXPECT_NE(&list.acquire_node(), &first);
    push_tasks(first.queue, 0, 2);
    first.release();

    EXPECT_EQ(&list.acquire_node(), &first);
    EXPECT_EQ(count_queues(list), 2U);
    EXPECT_THAT(pop_all_tasks(first.queue), ElementsAre(0, 1));
}

TEST(InjectionQueueList, VisitsEachQueueOnceAndKeepsCursorIfNoneMatches) {
    InjectionQueueList list(true);
    list.acquire_node();
    InjectionQueueList::Node* const middle = &list.acquire_node();
    list.acquire_node();
    InjectionQueueList::Node* cursor = middle;
    int visit_count = 0;
    EXPECT_FALSE(list.visit_until(cursor, [&](InjectionQueue& queue) {
        ++visit_count;
        return queue.has_tasks();
    }));
    EXPECT_EQ(visit_count, 3);
    EXPECT_EQ(cursor, middle);
}

TEST(InjectionQueueList, ConcurrentProducersNeverShareNode) {
    constexpr int producer_count = 3;
    constexpr int task_count = 6000;
    constexpr int tasks_per_acquisition = 10;
    InjectionQueueList list(PTL::os::enable_heavy_fence());
    PopRecorder recorder(task_count);
    std::atomic<int> next_id{0};
    std::atomic<int> running_producer_count{producer_count};

    const auto run_producer = [&] {
        for (int id = 0; (id = next_id.fetch_add(tasks_per_acquisition)) < task_count;) {
            InjectionQueueList::Node& node = list.acquire_node();
            std::this_thread::yield();
            push_tasks(node.queue, id, id + tasks_per_acquisition);
            node.release();
        }
        --running_producer_count;
    };
    const auto run_consumer = [&] {
        detail::InjectionQueueConsumer consumer;
        TaskBatch batch;
        for (; running_producer_count != 0; std::this_thread::yield()) {
            if (consumer.should_back_off(2)) consumer.back_off();
            if (consumer.try_pop_batch(list, batch, 2, TaskBatch::capacity))
                recorder.record_pops(batch);
        }
    };
    run_on_threads(producer_count + 2, [&](int thread_index) {
        if (thread_index < producer_count) return run_producer();
        run_consumer();
    });
    list.for_each([&](InjectionQueue& queue) {
        for (TaskBatch batch; queue.try_pop_batch(batch, 1).has_popped;)
            recorder.record_pops(batch);
    });
    EXPECT_THAT(recorder.list_ids_not_popped_once(), IsEmpty());
}

class InjectionQueueConsumer : public testing::Test {
protected:
    static constexpr std::size_t worker_count = 4;

    std::vector<int> consume_batch(std::size_t max_count = TaskBatch::capacity) {
        TaskBatch batch;
        consumer.try_pop_batch(list, batch, worker_count, max_count);
        return get_task_ids(batch);
    }

    InjectionQueueList list{true};
    InjectionQueue& queue = list.acquire_node().queue;
    detail::InjectionQueueConsumer consumer;
};

TEST_F(InjectionQueueConsumer, ServesProducersRoundRobin) {
    push_tasks(queue, 0, 3);
    push_tasks(list.acquire_node().queue, 10, 11);
    push_tasks(list.acquire_node().queue, 20, 22);
    for (const int expected_id : {0, 10, 20, 1, 21, 2})
        EXPECT_THAT(consume_batch(1), ElementsAre(expected_id));
    EXPECT_THAT(consume_batch(), IsEmpty());
}

TEST_F(InjectionQueueConsumer, LeavesTasksForOtherWorkers) {
    push_tasks(queue, 0, 8);
    EXPECT_THAT(consume_batch(), ElementsAre(0, 1));
}

TEST_F(InjectionQueueConsumer, DoesNotBackOffIfProducerIsIdle) {
    EXPECT_FALSE(consumer.should_back_off(worker_count));
    push_tasks(queue, 0, 1);
    consume_batch();
    EXPECT_FALSE(consumer.should_back_off(worker_count));
}

TEST_F(InjectionQueueConsumer, DoesNotBackOffIfFullBatchRemains) {
    push_tasks(queue, 0, 200);
    consume_batch(1);
    push_tasks(queue, 200, 201);
    EXPECT_FALSE(consumer.should_back_off(worker_count));
}

TEST_F(InjectionQueueConsumer, DoesNotBackOffAfterLongBatch) {
    push_tasks(queue, 0, 1);
    consume_batch();
    push_tasks(queue, 1, 2);
    std::this_thread::sleep_for(1ms);  // The duration of the batch is the subject.
    EXPECT_FALSE(consumer.should_back_off(worker_count));
}

TEST_F(InjectionQueueConsumer, BacksOffAfterShortBatchAndThenTakesWholeQueue) {
    // A batch is short for only a few microseconds, so repeat until an attempt fits in that time.
    const TaskEntry task = make_task(0);
    for (int attempt_count = 0;; ++attempt_count) {
        if (attempt_count == 10'000) GTEST_SKIP() << "this machine is too slow for a short batch";
        pop_all_tasks(queue);
        push_tasks(queue, 0, TaskBatch::capacity);
        TaskBatch batch;
        const auto start_time = PTL::os::Clock::now();
        consumer.try_pop_batch(list, batch, 1, TaskBatch::capacity);
        std::ignore = queue.push(task);
        const bool should_back_off = consumer.should_back_off(worker_count);
        const auto elapsed = PTL::os::Clock::now() - start_time;
        if (should_back_off) break;
        ASSERT_TRUE(elapsed >= detail::tuning::short_task_duration * static_cast<long>(batch.size));
    }
    consumer.back_off();

    // Start a new segment, so that no segment boundary limits the batch.
    while (queue.get_tail() % (InjectionQueue::slots_per_segment + 1) != 0) push_tasks(queue, 0, 1);
    pop_all_tasks(queue);
    push_tasks(queue, 0, 8);
    EXPECT_EQ(consume_batch(), make_id_range(0, 8));
}

}  // namespace
}  // namespace test
