#include "gpu/memory/HandlePool.hh"

#include "tests/harness/Harness.hh"

#include <array>
#include <numeric>
#include <thread>
#include <vector>

namespace test {
namespace {

using PTL::detail::HandlePool;

TEST(HandlePool, ReturnsNullWhenEmpty) {
    HandlePool<int*> pool;
    EXPECT_EQ(pool.try_acquire(), nullptr);
    EXPECT_EQ(pool.get_free_count(), 0U);
}

TEST(HandlePool, ReturnsHandlesInLifoOrder) {
    int first = 0;
    int second = 0;
    HandlePool<int*> pool;
    pool.release(&first);
    pool.release(&second);
    EXPECT_EQ(pool.get_free_count(), 2U);
    EXPECT_EQ(pool.try_acquire(), &second);
    EXPECT_EQ(pool.try_acquire(), &first);
    EXPECT_EQ(pool.try_acquire(), nullptr);
}

TEST(HandlePool, GivesEachHandleToOneThreadAtATime) {
    constexpr int thread_count = 4;
    constexpr int uses_per_thread = 2000;
    std::array<int, 2> use_counts{};
    HandlePool<int*> pool;
    for (int& use_count : use_counts) pool.release(&use_count);
    {
        std::vector<std::jthread> threads(thread_count);
        for (std::jthread& thread : threads) {
            thread = std::jthread([&pool] {
                for (int i = 0; i < uses_per_thread; ++i) {
                    int* use_count = nullptr;
                    while (!(use_count = pool.try_acquire())) std::this_thread::yield();
                    ++*use_count;
                    pool.release(use_count);
                }
            });
        }
    }
    EXPECT_EQ(std::reduce(use_counts.begin(), use_counts.end()), thread_count * uses_per_thread);
    EXPECT_EQ(pool.get_free_count(), use_counts.size());
}

}  // namespace
}  // namespace test
