#include "BlockingThreads.hh"
#include "DeviceStack.hh"
#include "Gpu.hh"
#include "Report.hh"

#include <algorithm>
#include <cmath>
#include <format>
#include <limits>
#include <stdexcept>

namespace {

constexpr int timed_run_count = 3;
constexpr int max_thread_count = 32;
constexpr double infinity = std::numeric_limits<double>::infinity();

/// Returns the shortest time of `run(iteration_count)` from zeroed images, after a warm-up.
double measure_best_milliseconds(DeviceStack& device, int iteration_count, auto run) {
    run(1);
    double best_ms = infinity;
    for (int i = 0; i < timed_run_count; ++i) {
        device.clear_images();
        best_ms = std::min(best_ms, measure_milliseconds([&] { run(iteration_count); }));
    }
    return best_ms;
}

void throw_if_images_differ(const Volume& ptl_images, const Volume& baseline_images) {
    for (std::size_t i = 0; i < ptl_images.size(); ++i) {
        if (std::abs(ptl_images[i] - baseline_images[i]) <= pixel_tolerance) continue;
        throw std::runtime_error(
            std::format("pixel {} is {} with PTL, but {} with blocking threads", i, ptl_images[i],
                        baseline_images[i]));
    }
}

}  // namespace

void compare_on_gpu(PTL::ThreadPool& pool, const Scan& scan, int iteration_count) {
    DeviceStack device(scan);
    const Stack stack = device.get_stack();
    const int ordinal = PTL::gpu::this_device();

    const PTL::gpu::DeviceCounters before = PTL::gpu::device_counters(ordinal);
    const double ptl_ms = measure_best_milliseconds(
        device, iteration_count, [&](int count) { device.run_sirt(pool, count, [] {}); });
    const PTL::gpu::DeviceCounters after = PTL::gpu::device_counters(ordinal);
    const Volume ptl_images = device.download_images();
    const double items_per_launch = static_cast<double>(after.items - before.items) /
                                    static_cast<double>(after.launches - before.launches);
    print_label("PTL") << ptl_ms << " ms, " << items_per_launch << " steps per launch\n";

    double best_baseline_ms = infinity;
    for (int thread_limit = 1; thread_limit <= max_thread_count; thread_limit *= 2) {
        const int thread_count = std::min(thread_limit, scan.shape.slice_count);
        const BlockingThreads baseline(ordinal, thread_count);
        const double baseline_ms = measure_best_milliseconds(
            device, iteration_count, [&](int count) { baseline.run_sirt(stack, count); });
        throw_if_images_differ(ptl_images, device.download_images());
        print_label("blocking") << baseline_ms << " ms on " << thread_count
                                << " threads, same images\n";
        best_baseline_ms = std::min(best_baseline_ms, baseline_ms);
        if (thread_count == scan.shape.slice_count) break;
    }
    print_label("ratio") << best_baseline_ms / ptl_ms << " (" << best_baseline_ms
                         << " ms at best, against PTL's " << ptl_ms << ")\n";
}
