// Reductions, timed from the call until the host has the result.

#include "benchmarks/gpu/Support.hh"
#include "benchmarks/harness/Benchmark.hh"

#include <PTL/gpu.h>
#include <PTL/PTL.hh>
#include <PTL/gpu.cuh>

#include <thrust/execution_policy.h>
#include <thrust/reduce.h>
#include <cub/device/device_for.cuh>
#include <cub/device/device_reduce.cuh>

#include <memory>
#include <numeric>

namespace bench {
namespace {

namespace gpu = PTL::gpu;

constexpr std::size_t value_period = 1021;
constexpr std::size_t concurrent_item_count = 20'000;
constexpr std::size_t scratch_bytes = std::size_t{1} << 20;

struct StoreValue {
    float* data;
    __device__ void operator()(std::size_t i) const {
        data[i] = static_cast<float>(i % value_period) / 8;
    }
};

struct LoadDoubled {
    const float* data;
    __device__ double operator()(std::size_t i) const { return 2 * data[i]; }
};

struct DoubleValue {
    __device__ double operator()(float value) const { return 2 * value; }
};

/// Returns 2^30 floats on the device, which the first call initializes with `StoreValue`.
const float* get_values() {
    static const gpu::Buffer<float> values = [] {
        gpu::Buffer<float> buffer(std::size_t{1} << 30);
        gpu::for_each(buffer.size(), StoreValue{buffer.data()}).get();
        return buffer;
    }();
    return values.data();
}

/// Returns the sum of the first `count` values. In double precision it is exact in any order.
double compute_expected_sum(std::size_t count) {
    const auto sum_below = [](std::size_t n) { return n * (n - 1) / 2; };
    const std::size_t eighths =
        (count / value_period * sum_below(value_period)) + sum_below(count % value_period);
    return static_cast<double>(eighths) / 8;
}

/// A sum of `count` floats. If `has_transform` is true, each value is doubled first.
struct Reduction {
    bool has_transform;
    std::size_t count;

    std::string get_description() const {
        return (has_transform ? "transform_reduce of " : "sum of ") + format_count(count) +
               " floats";
    }

    /// Returns the total of `item_count` reductions of consecutive subranges of `get_values()`.
    double compute_expected(std::size_t item_count) const {
        return (has_transform ? 2 : 1) * compute_expected_sum(item_count * count);
    }

    PTL::Future<double> submit_to_ptl(const float* data) const {
        if (!has_transform) return gpu::sum(data, count);
        return gpu::transform_reduce(count, 0.0, LoadDoubled{data}, cuda::std::plus<>{});
    }

    void launch_cub(const float* data, double* result, char* scratch, cudaStream_t stream) const {
        std::size_t bytes = scratch_bytes;
        check_cuda(has_transform
                       ? cub::DeviceReduce::TransformReduce(scratch, bytes, data, result, count,
                                                            cuda::std::plus<>{}, DoubleValue{}, 0.0,
                                                            stream)
                       : cub::DeviceReduce::Sum(scratch, bytes, data, result, count, stream));
    }
};

/// CUB reuses its scratch memory, and writes its results directly to pinned host memory.
struct CubMemory {
    char* get_scratch(std::size_t thread_index) {
        return scratch.data() + (thread_index * scratch_bytes);
    }
    double sum_results() const { return std::accumulate(results.begin(), results.end(), 0.0); }

    gpu::Buffer<char> scratch{get_thread_count() * scratch_bytes};
    gpu::PinnedBuffer<double> results{concurrent_item_count};
};

Row make_throughput_row(const std::string& description) {
    return {.table = "gpu-throughput",
            .name = format_count(concurrent_item_count) + " × " + description,
            .unit = us_per_item,
            .item_count = concurrent_item_count};
}

void add_single_reduction(Reduction reduction) {
    const Row row{
        .table = "gpu-latency", .name = "One " + reduction.get_description(), .unit = microseconds};
    const double expected = reduction.compute_expected(1);
    add_gpu_benchmark(row, ptl_library_name, [=] {
        return [=] { return reduction.submit_to_ptl(get_values()).get() == expected; };
    });
    add_gpu_benchmark(row, "CUB", [=] {
        return [=, memory = std::make_shared<CubMemory>()] {
            reduction.launch_cub(get_values(), memory->results.data(), memory->get_scratch(0),
                                 get_stream(0));
            synchronize_stream(get_stream(0));
            return memory->results[0] == expected;
        };
    });
    if (reduction.has_transform) return;
    add_gpu_benchmark(row, "PTL, C interface", [=] {
        return [=] {
            double total = 0;
            return ptl_sum_float(get_values(), reduction.count, &total) == PTL_SUCCESS &&
                   total == expected;
        };
    });
    add_gpu_benchmark(row, "Thrust", [=] {
        return [=] {
            const float* const data = get_values();
            return thrust::reduce(thrust::device, data, data + reduction.count, 0.0) == expected;
        };
    });
}

void add_concurrent_reductions(Reduction reduction) {
    const Row row = make_throughput_row(reduction.get_description());
    const double expected = reduction.compute_expected(concurrent_item_count);
    add_gpu_benchmark(row, ptl_library_name, [=] {
        return [=, data = get_values()] {
            PTL::TaskGroup<double> total(std::plus<>{}, &PTL::default_pool());
            for (std::size_t i = 0; i < concurrent_item_count; ++i) {
                total.exec([reduction, subrange = data + (i * reduction.count)] {
                    return reduction.submit_to_ptl(subrange);
                });
            }
            return total.join() == expected;
        };
    });
    add_gpu_benchmark(row, "CUB", [=] {
        return [=, data = get_values(), memory = std::make_shared<CubMemory>()] {
            run_on_all_threads([&, thread_count = get_thread_count()](std::size_t thread_index) {
                char* const scratch = memory->get_scratch(thread_index);
                for (std::size_t i = thread_index; i < concurrent_item_count; i += thread_count) {
                    reduction.launch_cub(data + (i * reduction.count), &memory->results[i], scratch,
                                         get_stream(thread_index));
                }
                synchronize_stream(get_stream(thread_index));
            });
            return memory->sum_results() == expected;
        };
    });
}

/// Registers a row in which each item allocates an array of `count` floats, fills it and sums it.
void add_allocate_fill_sum(std::size_t count) {
    const Row row =
        make_throughput_row("Buffer, for_each and sum of " + format_count(count) + " floats");
    const double expected = concurrent_item_count * compute_expected_sum(count);
    add_gpu_benchmark(row, ptl_library_name, [=] {
        return [=] {
            PTL::TaskGroup<double> total(std::plus<>{}, &PTL::default_pool());
            for (std::size_t i = 0; i < concurrent_item_count; ++i) {
                total.exec([count] {
                    gpu::Buffer<float> array(count);
                    return gpu::sum(array.data(), count,
                                    gpu::for_each(count, StoreValue{array.data()}));
                });
            }
            return total.join() == expected;
        };
    });
    // The items of one stream are ordered, so CUB needs only one array for each stream.
    add_gpu_benchmark(row, "CUB, without allocation", [=] {
        return [=, memory = std::make_shared<CubMemory>()] {
            run_on_all_threads([&, thread_count = get_thread_count()](std::size_t thread_index) {
                const Reduction sum{.has_transform = false, .count = count};
                char* const scratch = memory->get_scratch(thread_index);
                auto* const stream = get_stream(thread_index);
                gpu::Buffer<float> array(count);
                for (std::size_t i = thread_index; i < concurrent_item_count; i += thread_count) {
                    check_cuda(cub::DeviceFor::Bulk(count, StoreValue{array.data()}, stream));
                    sum.launch_cub(array.data(), &memory->results[i], scratch, stream);
                }
                synchronize_stream(stream);
            });
            return memory->sum_results() == expected;
        };
    });
}

}  // namespace

void add_reductions() {
    for (const bool has_transform : {false, true}) {
        for (const std::size_t count : {1024U, 5001U, 32'768U})
            add_concurrent_reductions({.has_transform = has_transform, .count = count});
    }
    add_allocate_fill_sum(1024);
    for (const std::size_t count :
         {1U << 12, 1U << 16, 1U << 20, 1U << 24, 1U << 26, 100'000'007U, 1U << 28, 1U << 30}) {
        add_single_reduction({.has_transform = false, .count = count});
    }
    for (const std::size_t count : {1U << 16, 1U << 28})
        add_single_reduction({.has_transform = true, .count = count});
}

}  // namespace bench
