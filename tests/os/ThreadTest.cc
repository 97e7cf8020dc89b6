#include "os/Thread.hh"

#include "tests/harness/Expectations.hh"
#include "tests/harness/Latch.hh"
#include "tests/harness/System.hh"
#include "tests/harness/Threads.hh"
#include "tests/harness/Waiting.hh"

#include <memory>

namespace test {
namespace {

namespace os = PTL::os;

TEST(OsThread, TryJoinSucceedsOnlyAfterExit) {
    Latch release;
    int result = 0;
    os::Thread thread([&, value = std::make_unique<int>(7)] {
        release.wait();
        result = *value;
    });
    EXPECT_FALSE(thread.try_join());
    release.arrive();
    EXPECT_TRUE(wait_until([&] { return thread.try_join(); }));
    thread.join();
    EXPECT_EQ(result, 7);
}

TEST(OsThread, HasLargeStackThatContainsItsLocals) {
    os::Thread([] {
        const os::StackBounds bounds = os::get_stack_bounds();
        const std::uintptr_t position = os::get_stack_position(&bounds, bounds.asan_fake_stack);
        EXPECT_GT(position, bounds.low);
        EXPECT_LT(position, bounds.high);
        EXPECT_GE(bounds.high - bounds.low, std::uintptr_t{18} << 20);
    }).join();
}

TEST(OsThread, TruncatesNameToFifteenBytes) {
    run_on_threads(1, [](int /*thread_index*/) {
        os::set_thread_name("short");
        EXPECT_THAT(get_thread_names(), testing::Contains("short"));
        os::set_thread_name("fifteen letters and more");
        EXPECT_THAT(get_thread_names(), testing::Contains("fifteen letters"));
    });
}

}  // namespace
}  // namespace test
