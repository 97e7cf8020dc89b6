#include "os/ThreadLocal.hh"

#include "tests/harness/TestPool.hh"
#include "tests/harness/Threads.hh"

#include <atomic>
#include <memory>

namespace test {
namespace {

using PTL::os::get_thread_local;

TEST(ThreadLocal, IsSeparatePerThreadAndDestroyedAtThreadExit) {
    using SharedInt = std::shared_ptr<int>;
    const auto shared = std::make_shared<int>();
    run_on_threads(4, [&](int /*thread_index*/) {
        EXPECT_EQ(get_thread_local<SharedInt>(), nullptr);
        get_thread_local<SharedInt>() = shared;
        EXPECT_EQ(get_thread_local<SharedInt>(), shared);
    });
    EXPECT_EQ(shared.use_count(), 1);
}

TEST(ThreadLocal, DestructorCanWriteThreadLocalVariables) {
    constexpr int round_count = 20;
    constexpr int thread_count = 3;
    static std::atomic<int> destruction_count;
    static thread_local volatile int variable = 0;
    struct VariableWriter {
        ~VariableWriter() {
            variable = 1;
            destruction_count += variable;
        }
    };
    destruction_count = 0;
    for (int round = 0; round < round_count; ++round) {
        run_on_threads(thread_count, [](int /*thread_index*/) {
            variable = 2;
            get_thread_local<VariableWriter>();
        });
    }
    EXPECT_EQ(destruction_count, round_count * thread_count);
}

TEST(ThreadLocal, ApplicationDestructorsRunWhileWorkersExit) {
    constexpr int round_count = 100;
    static std::atomic<int> destruction_count;
    struct DestructionCounter {
        ~DestructionCounter() { ++destruction_count; }
    };
    destruction_count = 0;
    for (int round = 0; round < round_count; ++round) {
        TestPool pool(2);
        run_on_threads(2, [&](int thread_index) {
            if (thread_index == 0) return static_cast<void>(pool.destroy_threadpool());
            thread_local const DestructionCounter counter;
            PTL::async(pool, [] {}).get();
        });
    }
    EXPECT_EQ(destruction_count, round_count);
}

}  // namespace
}  // namespace test
