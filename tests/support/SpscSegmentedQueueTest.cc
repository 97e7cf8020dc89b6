#include "PTL/detail/support/SpscSegmentedQueue.hh"

#include "tests/harness/BuildConfig.hh"
#include "tests/harness/Threads.hh"

#include <gtest/gtest.h>

#include <array>
#include <cstdint>
#include <memory>
#include <thread>
#include <vector>

namespace test {
namespace {

using PTL::detail::SpscSegmentedQueue;

/// Enough 8-byte entries for several segments of the maximum size.
constexpr std::uint64_t entry_count = 40'000;

template <class Entry>
Entry& push_value(SpscSegmentedQueue<Entry>& queue, const Entry& value) {
    return queue.push([&](Entry& entry) { entry = value; });
}

TEST(SpscSegmentedQueue, PopsInOrderAndNeverMovesEntries) {
    SpscSegmentedQueue<std::uint64_t> queue;
    std::vector<const std::uint64_t*> addresses(entry_count);
    for (std::uint64_t index = 0; index < entry_count; ++index)
        addresses[index] = &push_value(queue, index);
    EXPECT_EQ(queue.get_push_count(), entry_count);
    for (std::uint64_t index = 0; index < entry_count; ++index) {
        ASSERT_EQ(queue.get_pop_count(), index);
        ASSERT_EQ(&queue.front(), addresses[index]);
        ASSERT_EQ(queue.front(), index);
        queue.pop();
    }
}

TEST(SpscSegmentedQueue, CrossesSegmentBoundaryWhileEmpty) {
    SpscSegmentedQueue<std::uint64_t> queue;
    for (std::uint64_t index = 0; index < entry_count; ++index) {
        push_value(queue, index);
        ASSERT_EQ(queue.front(), index);
        queue.pop();
    }
}

TEST(SpscSegmentedQueue, PublishesEntryAfterInitializer) {
    SpscSegmentedQueue<int> queue;
    queue.push([&](int& /*entry*/) { EXPECT_EQ(queue.get_push_count(), 0U); });
    EXPECT_EQ(queue.get_push_count(), 1U);
}

TEST(SpscSegmentedQueue, StoresEntriesLargerThanMaxSegment) {
    using LargeEntry = std::array<char, 100'000>;
    SpscSegmentedQueue<LargeEntry> queue;
    for (const char value : {'a', 'b', 'c'})
        queue.push([&](LargeEntry& entry) { entry.fill(value); });
    for (const char value : {'a', 'b', 'c'}) {
        EXPECT_EQ(queue.front().back(), value);
        queue.pop();
    }
}

TEST(SpscSegmentedQueue, FreesConsumedSegmentsAndDestroysTheRest) {
    const auto shared = std::make_shared<int>();
    {
        SpscSegmentedQueue<std::shared_ptr<int>> queue;
        for (std::uint64_t index = 0; index < entry_count; ++index) push_value(queue, shared);
        for (std::uint64_t index = 1; index < entry_count; ++index) {
            ASSERT_EQ(queue.front(), shared);
            queue.pop();
        }
        EXPECT_LT(static_cast<std::uint64_t>(shared.use_count()), entry_count / 4);
    }
    EXPECT_EQ(shared.use_count(), 1);
}

TEST(SpscSegmentedQueue, TransfersEntriesBetweenThreads) {
    SpscSegmentedQueue<std::uint64_t> queue;
    run_on_threads(2, [&](int thread_index) {
        for (std::uint64_t index = 0; index < entry_count; ++index) {
            if (thread_index == 0) {
                push_value(queue, index);
                continue;
            }
            while (queue.get_push_count() == index) std::this_thread::yield();
            ASSERT_EQ(queue.front(), index);
            queue.pop();
        }
    });
}

TEST(SpscSegmentedQueue, AssertsThatFrontExists) {
    if (!has_assertions) GTEST_SKIP() << "assertions are disabled";
    SpscSegmentedQueue<int> queue;
    push_value(queue, 1);
    EXPECT_EQ(queue.front(), 1);
    queue.pop();
    EXPECT_DEATH(queue.front(), "the queue is empty");
}

}  // namespace
}  // namespace test
