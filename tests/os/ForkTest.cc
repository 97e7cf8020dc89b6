#include "os/Fork.hh"

#include "tests/harness/Expectations.hh"
#include "tests/harness/Subprocess.hh"
#include "tests/harness/Threads.hh"

#include <array>
#include <functional>
#include <stdexcept>

namespace test {
namespace {

/// Runs `body` in a forked child, and fails the test if an expectation in it fails.
void expect_success_in_child(const std::function<void()>& body) {
    EXPECT_EQ(run_in_forked_child([&] { run_and_exit(body); }), 0);
}

TEST(ForkGeneration, IsStaleOnlyInForkedChild) {
    PTL_SKIP_UNLESS_FORK_WORKS();
    const PTL::detail::ForkGeneration generation;
    const PTL::detail::CompactForkGeneration compact_generation;
    expect_success_in_child([&] {
        EXPECT_TRUE(generation.is_stale());
        EXPECT_TRUE(compact_generation.is_stale());
        EXPECT_THAT([&] { generation.throw_if_stale("Graph"); },
                    throws_with_message<std::logic_error>("this Graph was created before a fork"));
        EXPECT_FALSE(PTL::detail::ForkGeneration().is_stale());
    });
    EXPECT_FALSE(compact_generation.is_stale());
    EXPECT_NO_THROW(generation.throw_if_stale("Graph"));
}

TEST(ForkGeneration, AdvancesOncePerFork) {
    PTL_SKIP_UNLESS_FORK_WORKS();
    const unsigned parent_generation = PTL::os::get_fork_generation();
    expect_success_in_child([&] {
        PTL::os::update_fork_generation();
        EXPECT_EQ(PTL::os::get_fork_generation(), parent_generation + 1);
    });
}

TEST(ForkSafeSingleton, GivesRacingThreadsOneInstance) {
    static PTL::os::ForkSafeSingleton<int> singleton;
    std::array<const int*, 4> instances{};
    run_on_threads(instances.size(), [&](int thread_index) {
        instances.at(static_cast<std::size_t>(thread_index)) = &singleton.get();
    });
    EXPECT_THAT(instances, testing::Each(&singleton.get()));
}

TEST(ForkSafeSingleton, CreatesNewInstanceInForkedChild) {
    PTL_SKIP_UNLESS_FORK_WORKS();
    static PTL::os::ForkSafeSingleton<int> singleton;
    singleton.get() = 7;
    expect_success_in_child([] { EXPECT_EQ(singleton.get(), 0); });
    EXPECT_EQ(singleton.get(), 7);
}

}  // namespace
}  // namespace test
