// Workloads that use only the PTL 3 interface. This file is compiled against this library and
// against the original PTL, with different values of the BENCH_ macros.

#include "benchmarks/ptl3/Workloads.hh"

#include "benchmarks/harness/Benchmark.hh"

#include <PTL/TaskManager.hh>
#include <PTL/ThreadPool.hh>
#include <PTL/Version.hh>

#include <atomic>
#include <cstdlib>
#include <format>
#include <string_view>
#include <thread>
#include <vector>

namespace bench {
namespace {

/// Runs the iterations of `state`, and returns true if their results are correct.
using Workload = bool (*)(benchmark::State& state, std::size_t thread_count);

PTL::ThreadPool::Config make_config(std::size_t thread_count) {
    PTL::ThreadPool::Config config;
    config.verbose = -1;
    config.pool_size = thread_count;
    return config;
}

template <int IdleMicroseconds>
bool time_broadcast(benchmark::State& state, std::size_t thread_count) {
    PTL::ThreadPool pool(make_config(thread_count));
    std::atomic<std::size_t> call_count{0};
    while (state.KeepRunning()) {
        if (IdleMicroseconds != 0) {
            state.PauseTiming();
            std::this_thread::sleep_for(std::chrono::microseconds(IdleMicroseconds));
            state.ResumeTiming();
        }
        pool.execute_on_all_threads([&] { ++call_count; });
    }
    pool.destroy_threadpool();
    return call_count == thread_count * static_cast<std::size_t>(state.iterations());
}

template <int TaskCount>
bool time_async_and_get(benchmark::State& state, std::size_t thread_count) {
    PTL::ThreadPool pool(make_config(thread_count));
    PTL::TaskManager manager(&pool);
    const auto double_value = [](int value) { return 2 * value; };
    std::vector<decltype(manager.async(double_value, 0))> tasks;
    bool is_correct = true;
    while (state.KeepRunning()) {
        for (int i = 0; i < TaskCount; ++i) tasks.push_back(manager.async(double_value, i));
        int index = 0;
        for (const auto& task : tasks) is_correct &= task->get() == 2 * index++;
        tasks.clear();
    }
    return is_correct;
}

bool time_pool_lifetime(benchmark::State& state, std::size_t thread_count) {
    std::atomic<std::size_t> started_count{0};
    auto config = make_config(thread_count);
    config.initializer = [&] { ++started_count; };
    for (std::size_t expected = thread_count; state.KeepRunning(); expected += thread_count) {
        PTL::ThreadPool pool(config);
        // The original PTL can crash if a pool is destroyed while its threads are starting.
        while (started_count < expected) std::this_thread::yield();
        pool.destroy_threadpool();
    }
    return started_count == thread_count * static_cast<std::size_t>(state.iterations());
}

bool time_resize(benchmark::State& state, std::size_t thread_count) {
    PTL::ThreadPool pool(make_config(thread_count));
    bool is_correct = true;
    while (state.KeepRunning()) {
        for (const std::size_t size : {(thread_count + 1) / 2, thread_count}) {
            pool.resize(size);
            is_correct &= pool.size() == size;
        }
    }
    pool.destroy_threadpool();
    return is_correct;
}

bool time_compilation(benchmark::State& state) {
    bool has_succeeded = true;
    // NOLINTNEXTLINE(bugprone-command-processor): the command comes from the build system.
    while (state.KeepRunning()) has_succeeded &= std::system(BENCH_COMPILE_COMMAND) == 0;
    return has_succeeded;
}

}  // namespace

void BENCH_ADD_BENCHMARKS(int thread_count) {
    const auto add_row = [thread_count](Row row, Workload workload) {
        row.thread_count = thread_count;
        add_timed_benchmark(row, BENCH_LIBRARY_NAME, [=](benchmark::State& state) {
            return workload(state, static_cast<std::size_t>(thread_count));
        });
    };
    const auto make_row = [](const char* name, int iteration_count = 0) -> Row {
        return {.table = "ptl3",
                .name = name,
                .unit = microseconds,
                .iteration_count = iteration_count};
    };
    const auto make_task_row = [](const char* name, std::size_t task_count) -> Row {
        return {.table = "ptl3", .name = name, .unit = us_per_task, .item_count = task_count};
    };

    record_environment(BENCH_LIBRARY_NAME, std::format("{}.{}.{}", PTL_VERSION_MAJOR,
                                                       PTL_VERSION_MINOR, PTL_VERSION_PATCH));
    add_row(make_row("execute_on_all_threads"), time_broadcast<0>);
    add_row(make_row("execute_on_all_threads after 1 ms idle", 50), time_broadcast<1000>);
    add_row(make_task_row("TaskManager::async and get, 1 at a time", 1), time_async_and_get<1>);
    add_row(make_task_row("TaskManager::async and get, 1,000 at a time", 1000),
            time_async_and_get<1000>);
    add_row(make_row("Create and destroy a pool", 30), time_pool_lifetime);
    // The original PTL can hang in `resize`.
    if (std::string_view(BENCH_LIBRARY_NAME) == ptl_library_name)
        add_row(make_row("Halve the size of a pool and restore it", 30), time_resize);

    add_timed_benchmark({.table = "compile-time",
                         .name = "Compile a file that includes PTL/TaskGroup.hh",
                         .unit = milliseconds,
                         .iteration_count = 1},
                        BENCH_LIBRARY_NAME, time_compilation);
}

}  // namespace bench
