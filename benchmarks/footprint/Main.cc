// The memory that a pool uses for many tasks, and the CPU time that it uses when idle.

#include "benchmarks/harness/Benchmark.hh"
#include "benchmarks/harness/Memory.hh"

#include <PTL/PTL.hh>

#include <atomic>
#include <ctime>
#include <format>
#include <future>
#include <thread>

namespace bench {
namespace {

constexpr long streamed_task_count = 10'000'000;
constexpr long max_pending_count = 10'000;

struct StreamingCost {
    double peak_memory_mib;
    double idle_cpu_percent;
};

struct QueueingCost {
    double nanoseconds_per_task;
    double bytes_per_task;
};

/// Runs `streamed_task_count` tasks with at most `max_pending_count` pending, and then leaves the
/// pool idle for one second.
StreamingCost measure_streaming() {
    PTL::ThreadPool pool;
    std::atomic<long> completed_count{0};
    PTL::TaskGroup<void> group(&pool);
    for (long submitted_count = 0, observed_count = 0; submitted_count < streamed_task_count;
         ++submitted_count) {
        while (submitted_count - observed_count >= max_pending_count) {
            std::this_thread::yield();
            observed_count = completed_count.load();
        }
        group.exec([&completed_count] { ++completed_count; });
    }
    group.join();
    check_result(completed_count.load() == streamed_task_count);
    const double peak_memory_mib = get_peak_memory_mib();

    const std::clock_t idle_start = std::clock();
    std::this_thread::sleep_for(std::chrono::seconds(1));
    const double cpu_seconds = static_cast<double>(std::clock() - idle_start) / CLOCKS_PER_SEC;
    return {.peak_memory_mib = peak_memory_mib, .idle_cpu_percent = 100 * cpu_seconds};
}

/// Queues `task_count` tasks before any of them runs, and then runs them on one worker.
QueueingCost measure_queueing(std::size_t task_count, bool is_from_task) {
    PTL::ThreadPool pool(1);
    std::size_t completed_count = 0;
    std::size_t queued_bytes = 0;
    const std::size_t initial_bytes = get_allocated_bytes();
    const auto start = std::chrono::steady_clock::now();
    const auto queue_and_run = [&] {
        std::promise<void> all_queued;
        PTL::TaskGroup<void> group(&pool);
        // Blocks the only worker, unless that worker is the submitting thread.
        if (!is_from_task) group.exec([&all_queued] { all_queued.get_future().wait(); });
        for (std::size_t i = 0; i < task_count; ++i)
            group.exec([&completed_count] { ++completed_count; });
        queued_bytes = get_allocated_bytes() - initial_bytes;
        all_queued.set_value();
        group.join();
    };
    is_from_task ? PTL::async(pool, queue_and_run).get() : queue_and_run();
    const std::chrono::duration<double, std::nano> time = std::chrono::steady_clock::now() - start;
    check_result(completed_count == task_count);
    const auto divisor = static_cast<double>(task_count);
    return {.nanoseconds_per_task = time.count() / divisor,
            .bytes_per_task = static_cast<double>(queued_bytes) / divisor};
}

/// Registers a row that reports `field` of `cost`. Several rows share one deferred measurement.
template <class Cost>
void add_field(const std::string& name, const char* unit, const std::shared_future<Cost>& cost,
               double Cost::* field) {
    add_measurement({.table = "footprint", .name = name, .unit = {.name = unit}}, ptl_library_name,
                    [cost, field] { return cost.get().*field; });
}

void add_benchmarks(int /*thread_count*/) {
    // These come first, because the queueing rows raise the peak memory of the process.
    const auto streaming = std::async(std::launch::deferred, measure_streaming).share();
    add_field(std::format("Peak memory for {} tasks, at most {} pending",
                          format_count(streamed_task_count), format_count(max_pending_count)),
              "MiB", streaming, &StreamingCost::peak_memory_mib);
    add_field("CPU use of a pool in the second after its last task", "% of a core", streaming,
              &StreamingCost::idle_cpu_percent);

    for (const bool is_from_task : {false, true}) {
        for (const std::size_t task_count : {1'000'000UZ, 3'000'000UZ, 10'000'000UZ}) {
            const auto queueing =
                std::async(std::launch::deferred, measure_queueing, task_count, is_from_task)
                    .share();
            const std::string tasks = std::format("{} tasks queued by {}", format_count(task_count),
                                                  is_from_task ? "a task" : "the main thread");
            add_field("Time for " + tasks, "ns/task", queueing,
                      &QueueingCost::nanoseconds_per_task);
            add_field("Heap for " + tasks, "bytes/task", queueing, &QueueingCost::bytes_per_task);
        }
    }
}

}  // namespace
}  // namespace bench

int main(int argc, char** argv) {
    return bench::run_suite(argc, argv, {.add_benchmarks = bench::add_benchmarks});
}
