// The reconstruction of examples/gpu/tomography, without transfers, compared with the same steps as
// plain kernels that blocking threads launch.

#include "benchmarks/gpu/Support.hh"
#include "benchmarks/harness/Benchmark.hh"
#include "examples/gpu/tomography/BlockingThreads.hh"
#include "examples/gpu/tomography/DeviceStack.hh"
#include "examples/gpu/tomography/Phantom.hh"

#include <algorithm>
#include <cmath>
#include <format>
#include <future>

namespace bench {
namespace {

/// The input of a row, and the images that every implementation must reconstruct from it.
struct Problem {
    Scan scan;
    Volume expected_images;
};

void reconstruct_with_ptl(DeviceStack& device, int iteration_count) {
    device.run_sirt(PTL::default_pool(), iteration_count, [] {});
}

/// The expected images come from PTL, so a row checks that PTL and the baseline agree.
Problem make_problem(Shape shape, int iteration_count) {
    Scan scan = scan_phantom(PTL::default_pool(), shape);
    DeviceStack device(scan);
    reconstruct_with_ptl(device, iteration_count);
    return {.scan = std::move(scan), .expected_images = device.download_images()};
}

/// Times `reconstruct(device)`, starting from zeroed images each time.
bool time_reconstruction(benchmark::State& state, const Problem& problem, auto reconstruct) {
    DeviceStack device(problem.scan);
    time_iterations(state, [&] { reconstruct(device); }, [&] { device.clear_images(); });
    return std::ranges::equal(device.download_images(), problem.expected_images,
                              [](float a, float b) { return std::abs(a - b) <= pixel_tolerance; });
}

void add_reconstruction(Shape shape, int iteration_count) {
    const Row row{
        .table = "gpu-tomography",
        .name = std::format("{0} slices of {1} × {1} pixels, {2} angles, {3} iterations",
                            shape.slice_count, shape.size, shape.angle_count, iteration_count),
        .unit = milliseconds};
    const auto problem =
        std::async(std::launch::deferred, make_problem, shape, iteration_count).share();
    add_timed_benchmark(row, ptl_library_name, [=](benchmark::State& state) {
        return time_reconstruction(state, problem.get(), [=](DeviceStack& device) {
            reconstruct_with_ptl(device, iteration_count);
        });
    });
    for (int thread_count = 4; thread_count <= shape.slice_count; thread_count *= 2) {
        const auto run = [=](benchmark::State& state) {
            const BlockingThreads threads(PTL::gpu::this_device(), thread_count);
            return time_reconstruction(state, problem.get(), [&](DeviceStack& device) {
                threads.run_sirt(device.get_stack(), iteration_count);
            });
        };
        add_timed_benchmark(row, std::format("{} blocking threads", thread_count), run);
    }
}

}  // namespace

void add_tomography() {
    add_reconstruction({.size = 64, .slice_count = 32, .angle_count = 180}, 5);
    add_reconstruction({.size = 1024, .slice_count = 16, .angle_count = 180}, 2);
}

}  // namespace bench
