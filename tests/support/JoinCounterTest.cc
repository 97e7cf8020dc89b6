#include "PTL/detail/support/JoinCounter.hh"

#include "tests/harness/BuildConfig.hh"
#include "tests/harness/Expectations.hh"
#include "tests/harness/Threads.hh"

#include <array>
#include <atomic>
#include <cstdint>
#include <vector>

namespace test {
namespace {

using PTL::detail::JoinCounter;

TEST(JoinCounter, IdentifiesLastArrivalAfterEachReset) {
    JoinCounter<std::uint32_t> counter;
    for (const std::uint32_t count : {1U, 3U, 2U}) {
        counter.reset(count);
        for (std::uint32_t pending_count = count; pending_count != 0; --pending_count) {
            EXPECT_EQ(counter.get_pending_count(), pending_count);
            EXPECT_EQ(counter.arrive(), pending_count == 1);
        }
    }
}

TEST(JoinCounter, CountsArrivalsThatCannotBeLast) {
    JoinCounter<std::size_t, 0, std::memory_order_seq_cst> counter(2);
    counter.arrive_not_last();
    EXPECT_TRUE(counter.arrive());
}

TEST(JoinCounter, KeepsFlagsSeparateFromCountUntilReset) {
    constexpr std::uint32_t flag = std::uint32_t{1} << 31;
    JoinCounter<std::uint32_t, flag> counter(2);
    counter.set_flags(flag);
    EXPECT_EQ(counter.get_pending_count(), 2U);
    EXPECT_FALSE(counter.arrive());
    EXPECT_TRUE(counter.arrive());
    EXPECT_EQ(counter.get_flags(), flag);
    counter.reset(1);
    EXPECT_EQ(counter.get_flags(), 0U);
}

TEST(JoinCounter, LastConcurrentArrivalSeesAllEarlierWrites) {
    constexpr int thread_count = 4;
    struct JoinNode {
        JoinCounter<std::uint32_t> counter{thread_count};
        std::array<int, thread_count> inputs{};  // Not atomic, so ThreadSanitizer checks the order.
    };
    std::vector<JoinNode> nodes(10'000);
    std::atomic<std::size_t> last_arrival_count{0};
    run_on_threads(thread_count, [&](int thread_index) {
        for (JoinNode& node : nodes) {
            node.inputs.at(static_cast<std::size_t>(thread_index)) = 1;
            if (!node.counter.arrive()) continue;
            EXPECT_THAT(node.inputs, testing::Each(1));
            last_arrival_count.fetch_add(1, std::memory_order_relaxed);  // It must order nothing.
        }
    });
    EXPECT_EQ(last_arrival_count, nodes.size());
}

TEST(JoinCounter, AssertsThatAnArrivalIsPending) {
    if (!has_assertions) GTEST_SKIP() << "assertions are disabled";
    EXPECT_DEATH(JoinCounter<std::uint32_t>().arrive(), "more arrivals than expected");
}

}  // namespace
}  // namespace test
