#include "support/ThreadSharded.hh"

#include "tests/harness/Expectations.hh"
#include "tests/harness/Threads.hh"

#include <atomic>
#include <cstdint>

namespace test {
namespace {

using PTL::detail::ThreadSharded;

TEST(ThreadSharded, GivesEachThreadItsOwnCacheLine) {
    ThreadSharded<int> shards;
    run_on_threads(3, [&](int thread_index) {
        int& shard = shards.get_local_shard();
        EXPECT_EQ(&shards.get_local_shard(), &shard);
        EXPECT_EQ(reinterpret_cast<std::uintptr_t>(&shard) % PTL::detail::cache_line_bytes, 0U);
        shard += thread_index + 1;
    });
    // The shards outlive their threads.
    std::vector<int> values;
    shards.for_each([&](int value) { values.push_back(value); });
    EXPECT_THAT(values, testing::IsSupersetOf({1, 2, 3}));
}

TEST(ThreadSharded, SharesShardsEvenlyIfThreadsOutnumberThem) {
    ThreadSharded<std::atomic<int>, 2> shards;
    run_on_threads(6, [&](int /*thread_index*/) { ++shards.get_local_shard(); });
    std::vector<int> thread_counts;
    shards.for_each([&](const std::atomic<int>& count) { thread_counts.push_back(count); });
    EXPECT_THAT(thread_counts, ElementsAre(3, 3));
}

}  // namespace
}  // namespace test
