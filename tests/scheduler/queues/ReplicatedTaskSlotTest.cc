#include "scheduler/queues/ReplicatedTaskSlot.hh"

#include "tests/harness/Threads.hh"
#include "tests/harness/Waiting.hh"
#include "tests/scheduler/TestTasks.hh"

#include <atomic>
#include <chrono>
#include <cstddef>
#include <memory>
#include <thread>
#include <vector>

namespace test {
namespace {

using PTL::detail::ReplicatedTaskSlot;
using PTL::detail::ReplicatedTaskSlotList;
using SlotGuard = std::unique_ptr<ReplicatedTaskSlot, ReplicatedTaskSlot::SlotReleaser>;

constexpr PTL::os::TimePoint no_start_delay{};

int claim_task_id(ReplicatedTaskSlot& slot) {
    TaskEntry task;
    return slot.try_claim(task) ? get_task_id(task) : no_task;
}

std::vector<ReplicatedTaskSlot*> list_slots(ReplicatedTaskSlotList& list) {
    std::vector<ReplicatedTaskSlot*> slots;
    EXPECT_FALSE(list.visit_until([&](ReplicatedTaskSlot& slot) {
        slots.push_back(&slot);
        return false;
    }));
    return slots;
}

TEST(ReplicatedTaskSlot, HasOneHolderAtATime) {
    ReplicatedTaskSlot slot;
    EXPECT_TRUE(slot.try_acquire());
    EXPECT_FALSE(slot.try_acquire());
    slot.release();
    EXPECT_TRUE(slot.try_acquire());
}

TEST(ReplicatedTaskSlot, YieldsExactlyThePublishedCopies) {
    ReplicatedTaskSlot slot;
    EXPECT_EQ(claim_task_id(slot), no_task);
    ASSERT_TRUE(slot.try_acquire());
    slot.publish_copies(make_task(7), 2, no_start_delay);
    EXPECT_EQ(slot.get_unclaimed_count(), 2);
    EXPECT_EQ(claim_task_id(slot), 7);
    EXPECT_EQ(claim_task_id(slot), 7);
    EXPECT_EQ(claim_task_id(slot), no_task);
    EXPECT_EQ(slot.retract_copies(), 0U);
}

TEST(ReplicatedTaskSlot, RetractsUnclaimedCopies) {
    ReplicatedTaskSlot slot;
    ASSERT_TRUE(slot.try_acquire());
    slot.publish_copies(make_task(7), 5, no_start_delay);
    EXPECT_EQ(claim_task_id(slot), 7);
    EXPECT_EQ(slot.retract_copies(), 4U);
    EXPECT_FALSE(slot.has_tasks());
    EXPECT_EQ(claim_task_id(slot), no_task);
}

TEST(ReplicatedTaskSlot, CopiesAreVisibleButNotClaimableBeforeStartTime) {
    ReplicatedTaskSlot slot;
    ASSERT_TRUE(slot.try_acquire());
    slot.publish_copies(make_task(1), 1, PTL::os::Clock::now() + 1h);
    TaskEntry task;
    EXPECT_TRUE(slot.has_tasks());
    EXPECT_FALSE(slot.try_claim(task));
    EXPECT_FALSE(slot.try_claim_if(is_any_task, task));
    EXPECT_EQ(slot.retract_copies(), 1U);

    slot.publish_copies(make_task(2), 1, PTL::os::Clock::now());
    EXPECT_EQ(claim_task_id(slot), 2);
}

TEST(ReplicatedTaskSlot, ClaimIfLeavesRejectedCopy) {
    ReplicatedTaskSlot slot;
    ASSERT_TRUE(slot.try_acquire());
    slot.publish_copies(make_task(7), 1, no_start_delay);
    TaskEntry task;
    EXPECT_FALSE(slot.try_claim_if(match_task_id(8), task));
    EXPECT_EQ(slot.get_unclaimed_count(), 1);
    ASSERT_TRUE(slot.try_claim_if(match_task_id(7), task));
    EXPECT_EQ(get_task_id(task), 7);
}

TEST(ReplicatedTaskSlotList, GrowsOnlyWhenAllSlotsAreHeld) {
    ReplicatedTaskSlotList list;
    SlotGuard first(list.try_acquire_first());
    ASSERT_TRUE(first);
    EXPECT_EQ(list.try_acquire_first(), nullptr);
    SlotGuard second(list.acquire_slot());
    const SlotGuard third(list.acquire_slot());
    const std::vector slots{first.get(), second.get(), third.get()};
    EXPECT_EQ(list_slots(list), slots);

    second.reset();
    EXPECT_EQ(list.acquire_slot(), slots[1]);
    first.reset();
    EXPECT_EQ(list.acquire_slot(), slots[0]);
    EXPECT_EQ(list_slots(list), slots);
}

TEST(ReplicatedTaskSlotList, EachCopyIsClaimedOrRetractedOnceUnderContention) {
    constexpr int holder_count = 2;
    constexpr int offer_count = 400;
    constexpr std::size_t copy_count = 3;
    ReplicatedTaskSlotList list;
    std::vector<std::atomic<std::size_t>> done_counts(offer_count);
    std::atomic<int> running_holder_count{holder_count};

    const auto run_holder = [&](int holder_index) {
        for (int id = holder_index; id < offer_count; id += holder_count) {
            std::atomic<std::size_t>& done_count = done_counts[static_cast<std::size_t>(id)];
            const SlotGuard slot(list.acquire_slot());
            slot->publish_copies(make_task(id), copy_count, no_start_delay);
            std::this_thread::yield();
            done_count += slot->retract_copies();
            EXPECT_TRUE(wait_until([&] { return done_count >= copy_count; }));
        }
        --running_holder_count;
    };
    const auto run_claimer = [&](bool uses_predicate) {
        const auto has_even_id = [](const TaskEntry& task) { return get_task_id(task) % 2 == 0; };
        TaskEntry task;
        const auto try_claim = [&](ReplicatedTaskSlot& slot) {
            return uses_predicate ? slot.try_claim_if(has_even_id, task) : slot.try_claim(task);
        };
        for (; running_holder_count != 0; std::this_thread::yield()) {
            if (!list.visit_until(try_claim)) continue;
            EXPECT_TRUE(!uses_predicate || has_even_id(task));
            ++done_counts[static_cast<std::size_t>(get_task_id(task))];
        }
    };
    run_on_threads(holder_count + 2, [&](int thread_index) {
        if (thread_index < holder_count) return run_holder(thread_index);
        run_claimer(thread_index == holder_count);
    });
    for (const std::atomic<std::size_t>& done_count : done_counts)
        ASSERT_EQ(done_count.load(), copy_count);
}

}  // namespace
}  // namespace test
