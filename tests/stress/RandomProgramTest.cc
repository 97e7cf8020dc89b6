// Runs random programs concurrently with resizing and shutdown, and compares them with serial runs.
//
// PTL_TEST_SECONDS is the duration of each test, PTL_TEST_SEED the seed of its first round, and
// PTL_TEST_MAX_LEAF_TASKS the maximum number of tasks in a leaf.

#include "scheduler/Scheduler.hh"
#include "tests/gpu/support/GpuTest.hh"
#include "tests/stress/Program.hh"

#include <cstdlib>
#include <future>
#include <iostream>
#include <random>

namespace test::stress {
namespace {

/// Prints the seed and aborts, unless it is destroyed within `default_timeout`.
class Watchdog {
public:
    explicit Watchdog(std::uint64_t seed)
        : thread_([seed, completed = completion_.get_future()] {
              if (completed.wait_for(default_timeout) == std::future_status::ready) return;
              std::cerr << "The round with PTL_TEST_SEED=" << seed << " timed out\n";
              std::abort();
          }) {}

    ~Watchdog() {
        completion_.set_value();
        thread_.join();
    }

private:
    std::promise<void> completion_;
    std::thread thread_;
};

/// Up to three threads each run a program on two pools, while another thread resizes those pools.
/// One round in `gpu_round_period` uses the GPU. Returns the number of tasks.
std::uint64_t run_round(std::uint64_t seed, std::uint64_t max_leaf_task_count,
                        std::uint64_t gpu_round_period) {
    constexpr int follow_up_count = 10;
    const Watchdog watchdog(seed);
    std::mt19937_64 random(seed);
    const auto choose_pool_size = [&] {
        return random() % 4 == 0 ? random() % 3
                                 : 1 + (random() % (PTL::ThreadPool::get_default_size() + 2));
    };
    PTL::PerWorker<std::uint64_t> task_counts;
    std::atomic<int> completed_follow_up_count{0};
    const bool uses_gpu = random() % gpu_round_period == 0;
    {
        TestPool secondary_pool(choose_pool_size());
        TestPool primary_pool(choose_pool_size());
        const ProgramContext secondary_context{.pool = &secondary_pool,
                                               .uses_gpu = uses_gpu,
                                               .max_leaf_task_count = max_leaf_task_count,
                                               .task_counts = &task_counts};
        ProgramContext context = secondary_context;
        context.pool = &primary_pool;
        context.secondary_context = &secondary_context;

        const int program_count = 1 + static_cast<int>(random() % 3);
        const std::uint64_t leaf_count = 2 + (random() % (uses_gpu ? 100 : 1000));
        run_on_threads(program_count + 1, [&](int thread_index) {
            if (thread_index < program_count) {
                const NodeSpec spec{
                    .seed = mix_bits((seed * 4) + static_cast<std::uint64_t>(thread_index)),
                    .leaf_count = leaf_count};
                EXPECT_EQ(run_program(context, spec), run_serially(context, spec));
                return;
            }
            for (auto resize_count = random() % 4; resize_count != 0; --resize_count) {
                // The sleep only varies the point of the programs at which the resize occurs.
                std::this_thread::sleep_for(std::chrono::microseconds(random() % 500));
                (random() % 2 == 0 ? primary_pool : secondary_pool).resize(choose_pool_size());
            }
        });

        // The destructors of the pools must wait for these cross-pool continuations.
        for (int i = 0; i < follow_up_count; ++i) {
            PTL::async(primary_pool, [&] {
                PTL::async(secondary_pool, [] {}).then(primary_pool, [&] {
                    ++completed_follow_up_count;
                });
            });
        }
    }
    EXPECT_EQ(completed_follow_up_count.load(), follow_up_count);
    return task_counts.combine(std::plus<>{});
}

class RandomProgram : public GpuTest {
protected:
    /// Runs rounds with consecutive seeds. It prints the heap usage after each quarter of the
    /// duration, so that a long run shows leaks.
    static void run_rounds() {
        using Clock = std::chrono::steady_clock;
        const std::chrono::duration<double> duration(PTL::GetEnv("PTL_TEST_SECONDS", 2.0));
        const auto max_leaf_task_count = PTL::GetEnv<std::uint64_t>("PTL_TEST_MAX_LEAF_TASKS", 64);
        const auto first_seed = PTL::GetEnv<std::uint64_t>("PTL_TEST_SEED", 1);
        const std::uint64_t gpu_round_period = kernels::is_real_device() ? 1 : 8;
        const Clock::time_point start_time = Clock::now();
        std::uint64_t seed = first_seed;
        std::uint64_t task_count = 0;
        for (int quarter = 1; quarter <= 4; ++quarter) {
            for (; Clock::now() - start_time < duration * quarter / 4; ++seed) {
                task_count += run_round(seed, max_leaf_task_count, gpu_round_period);
                ASSERT_FALSE(HasFailure()) << "The round with PTL_TEST_SEED=" << seed << " failed";
            }
            std::cout << seed - first_seed << " rounds, " << task_count << " tasks, "
                      << gpu::device_counters(gpu::this_device()).items << " GPU items; "
                      << get_heap_usage_bytes() / 1024 << " KiB on the heap"
                      << std::endl;  // NOLINT(performance-avoid-endl)
        }
    }
};

TEST_F(RandomProgram, MatchesSerialRun) {
    run_rounds();
}

TEST_F(RandomProgram, MatchesSerialRunWithForcedPublishing) {
#ifdef PTL_ENABLE_ASSERTIONS
    PTL::detail::always_force_publish = true;
    run_rounds();
    PTL::detail::always_force_publish = false;
#else
    GTEST_SKIP() << "always_force_publish exists only with PTL_ENABLE_ASSERTIONS";
#endif
}

}  // namespace
}  // namespace test::stress
