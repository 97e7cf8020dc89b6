// CPU tasks that run concurrently with long kernels, compared with the same tasks and an idle GPU.

#include "benchmarks/gpu/Support.hh"
#include "benchmarks/harness/Benchmark.hh"
#include "benchmarks/harness/Work.hh"

#include <PTL/PTL.hh>
#include <PTL/gpu.hh>

#include <cuda/std/chrono>

#include <atomic>
#include <memory>
#include <vector>

namespace bench {
namespace {

namespace gpu = PTL::gpu;

constexpr std::size_t task_count = 20'000;
constexpr int step_count = 20'000;
constexpr int kernel_count = 4;

__global__ void sleep_on_device(int duration_ms) {
    using Clock = cuda::std::chrono::system_clock;
    const auto end = Clock::now() + cuda::std::chrono::milliseconds(duration_ms);
    while (Clock::now() < end) __nanosleep(1000);
}

/// Keeps `kernel_count` kernels of `duration_ms` running until it is destroyed, or none if
/// `duration_ms` is 0. The continuation of each kernel submits the next one.
class BackgroundKernels {
public:
    explicit BackgroundKernels(int duration_ms) : duration_ms_(duration_ms) {
        for (int i = 0; i < kernel_count && duration_ms != 0; ++i) submit_kernel();
    }

    /// The destructor of `group_` then waits for the kernels in flight.
    ~BackgroundKernels() { is_stop_requested_.store(true); }

    BackgroundKernels(const BackgroundKernels&) = delete;
    BackgroundKernels& operator=(const BackgroundKernels&) = delete;

private:
    void submit_kernel() {
        group_.exec([this] {
            const auto launch = [this](gpu::Context& context) {
                sleep_on_device<<<1, 1, 0, context.stream()>>>(duration_ms_);
            };
            return gpu::submit("sleep", launch).then([this] {
                if (!is_stop_requested_.load()) submit_kernel();
            });
        });
    }

    int duration_ms_;
    std::atomic<bool> is_stop_requested_{false};
    PTL::TaskGroup<void> group_{&PTL::default_pool()};
};

Iteration prepare_cpu_tasks(int kernel_duration_ms) {
    return [kernels = std::make_shared<BackgroundKernels>(kernel_duration_ms),
            expected = run_multiply_chain(1, step_count)] {
        std::vector<std::uint64_t> values(task_count, 1);
        PTL::TaskGroup<void> group(&PTL::default_pool());
        for (std::uint64_t& value : values)
            group.exec([&value] { value = run_multiply_chain(value, step_count); });
        group.join();
        return values == std::vector(task_count, expected);
    };
}

}  // namespace

void add_overlap() {
    for (const int duration_ms : {3, 100}) {
        const Row row{.table = "gpu-overlap",
                      .name = "CPU tasks while " + std::to_string(kernel_count) + " kernels of " +
                              std::to_string(duration_ms) + " ms run",
                      .unit = us_per_task,
                      .item_count = task_count};
        add_gpu_benchmark(row, ptl_library_name, [=] { return prepare_cpu_tasks(duration_ms); });
        add_gpu_benchmark(row, "Idle GPU", [] { return prepare_cpu_tasks(0); });
    }
}

}  // namespace bench
