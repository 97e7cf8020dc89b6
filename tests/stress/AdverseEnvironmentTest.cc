// Runs programs under oversubscription, signals, CPU throttling and static destruction.

#include "os/Affinity.hh"
#include "tests/harness/Harness.hh"
#include "tests/stress/Program.hh"

#include <pthread.h>
#include <unistd.h>

#include <csignal>
#include <cstdlib>
#include <iostream>

namespace test::stress {
namespace {

/// Runs the random program with `seed` and `leaf_count` on `pool`, and checks its value.
void check_random_program(PTL::ThreadPool& pool, std::uint64_t seed, std::uint64_t leaf_count) {
    PTL::PerWorker<std::uint64_t> task_counts;
    const ProgramContext context{
        .pool = &pool, .max_leaf_task_count = 32, .task_counts = &task_counts};
    const NodeSpec spec{.seed = seed, .leaf_count = leaf_count};
    EXPECT_EQ(run_program(context, spec), run_serially(context, spec)) << "with the seed " << seed;
}

void check_random_programs(std::size_t worker_count, std::uint64_t program_count) {
    TestPool pool(worker_count);
    for (std::uint64_t seed = 0; seed < program_count; ++seed)
        check_random_program(pool, seed, 200);
}

TEST(AdverseEnvironment, ProgramsCompleteWith64WorkersOnOneCpu) {
    run_on_threads(1, [](int /*thread_index*/) {
        PTL::os::set_thread_affinity({PTL::os::get_thread_affinity().front()});
        check_random_programs(64, 10);
    });
}

TEST(AdverseEnvironment, SignalsDoNotEndWaitsEarly) {
    PTL_RUN_IN_NEW_PROCESS([] {
        static std::atomic<int> signal_count{0};
        struct sigaction action{};  // Without SA_RESTART, so system calls fail with EINTR.
        action.sa_handler = [](int) { ++signal_count; };
        sigaction(SIGUSR1, &action, nullptr);

        TestPool pool(2);
        std::vector<pthread_t> threads{pthread_self()};
        std::mutex mutex;
        pool.execute_on_all_threads([&] {
            const std::lock_guard lock(mutex);
            threads.push_back(pthread_self());
        });
        const std::jthread signal_sender([&](const std::stop_token& stop) {
            for (; !stop.stop_requested(); std::this_thread::sleep_for(100us)) {
                for (const pthread_t thread : threads) pthread_kill(thread, SIGUSR1);
            }
        });

        for (std::uint64_t seed = 0; signal_count < 500; ++seed)
            check_random_program(pool, seed, 100);

        PTL::Promise<void> unset_promise;
        const auto start_time = std::chrono::steady_clock::now();
        EXPECT_FALSE(run_on_pool(pool, [&] { return unset_promise.get_future().wait_for(30ms); }));
        EXPECT_GE(std::chrono::steady_clock::now() - start_time, 30ms);
    });
}

/// Simulates a CPU quota, which stops all threads at arbitrary points for many milliseconds.
TEST(AdverseEnvironment, ProgramsCompleteWhileProcessIsThrottled) {
    PTL_SKIP_UNLESS_FORK_WORKS();
    PTL_RUN_IN_NEW_PROCESS([] {
        const pid_t test_process_id = getpid();
        if (fork() == 0) {
            while (getppid() == test_process_id) {
                kill(test_process_id, SIGSTOP);
                usleep(10'000);
                kill(test_process_id, SIGCONT);
                usleep(2000);
            }
            _exit(0);
        }
        check_random_programs(4, 30);
    });
}

TEST(AdverseEnvironment, StaticDestructorRunsWorkAfterPoolsAreDestroyed) {
    struct LateWork {
        ~LateWork() {
            std::vector<int> values{3, 1, 2};
            PTL::parallel_sort(values.begin(), values.end());
            PTL::Graph graph;
            graph.add([&] { return PTL::async([&] { std::cerr << "first " << values[0]; }); });
            graph.run().get();
        }
    };
    const auto program = [] {
        static const LateWork late_work;  // It is created first, so it is destroyed last.
        static TestPool pool(2);
        PTL::async(pool, [] {}).get();
        PTL::async([] {}).get();
        std::exit(0);
    };
    EXPECT_EXIT(program(), testing::ExitedWithCode(0), "first 1");
}

}  // namespace
}  // namespace test::stress
