#include "scheduler/queues/Mailbox.hh"

#include "tests/harness/Threads.hh"
#include "tests/scheduler/TestTasks.hh"

#include <thread>

namespace test {
namespace {

using PTL::detail::Mailbox;

bool try_push_task(Mailbox& mailbox, int id, bool runs_during_wait) {
    return mailbox.try_push({.task = make_task(id), .runs_during_wait = runs_during_wait});
}

int pop_task_id(Mailbox& mailbox, Mailbox::Filter filter) {
    TaskEntry task;
    return mailbox.try_pop(task, filter) ? get_task_id(task) : no_task;
}

TEST(Mailbox, AcceptsTasksOnlyWhileOpen) {
    Mailbox mailbox;
    EXPECT_FALSE(try_push_task(mailbox, 0, false));
    mailbox.open();
    EXPECT_TRUE(try_push_task(mailbox, 1, false));
    mailbox.close();
    EXPECT_FALSE(try_push_task(mailbox, 2, false));
    EXPECT_EQ(pop_task_id(mailbox, Mailbox::all_tasks), 1);
    EXPECT_EQ(pop_task_id(mailbox, Mailbox::all_tasks), no_task);
}

TEST(Mailbox, PopsOldestTaskThatMatchesFilter) {
    Mailbox mailbox;
    mailbox.open();
    for (int id = 0; id < 4; ++id) try_push_task(mailbox, id, id % 2 == 1);
    EXPECT_EQ(pop_task_id(mailbox, Mailbox::during_wait_only), 1);
    EXPECT_EQ(pop_task_id(mailbox, Mailbox::all_tasks), 0);
    EXPECT_EQ(pop_task_id(mailbox, Mailbox::all_tasks), 2);
    EXPECT_TRUE(mailbox.has_tasks(Mailbox::during_wait_only));
    EXPECT_EQ(pop_task_id(mailbox, Mailbox::all_tasks), 3);
    EXPECT_FALSE(mailbox.has_tasks(Mailbox::during_wait_only));
    EXPECT_FALSE(mailbox.has_tasks(Mailbox::all_tasks));
}

TEST(Mailbox, WaitFilterIgnoresOrdinaryTasks) {
    Mailbox mailbox;
    mailbox.open();
    try_push_task(mailbox, 0, false);
    EXPECT_TRUE(mailbox.has_tasks(Mailbox::all_tasks));
    EXPECT_FALSE(mailbox.has_tasks(Mailbox::during_wait_only));
    EXPECT_EQ(pop_task_id(mailbox, Mailbox::during_wait_only), no_task);
}

TEST(Mailbox, EachTaskIsPoppedOnceOrRejectedDuringConcurrentClose) {
    constexpr int sender_count = 3;
    constexpr int task_count = 3000;
    Mailbox mailbox;
    mailbox.open();
    PopRecorder recorder(task_count);

    run_on_threads(sender_count + 1, [&](int thread_index) {
        if (thread_index < sender_count) {
            // A sender records the tasks that the mailbox rejects, as if it had run them itself.
            for (int id = thread_index; id < task_count; id += sender_count) {
                if (!try_push_task(mailbox, id, id % 2 == 0)) recorder.record_pop(make_task(id));
                std::this_thread::yield();
            }
            return;
        }
        TaskEntry task;
        for (int pop_count = 0; pop_count < task_count / 2;) {
            if (mailbox.try_pop(task, Mailbox::during_wait_only) ||
                mailbox.try_pop(task, Mailbox::all_tasks)) {
                recorder.record_pop(task);
                ++pop_count;
            } else {
                std::this_thread::yield();
            }
        }
        mailbox.close();
        while (mailbox.try_pop(task, Mailbox::all_tasks)) recorder.record_pop(task);
    });
    EXPECT_THAT(recorder.list_ids_not_popped_once(), IsEmpty());
}

}  // namespace
}  // namespace test
