// The fused kernel of `for_each` and `transform_reduce`, which the simulated backend does not run.

#include "tests/gpu/support/GpuTest.hh"

#include <PTL/gpu.cuh>

#include <cuda/std/functional>

#include <array>
#include <memory>

namespace test {
namespace {

using DeviceCode = GpuTest;

/// Includes the boundaries of a block, of a tile, and of the largest item that is fused.
constexpr std::array<std::size_t, 12> index_counts{
    0, 1, 255, 256, 257, 2048, 2049, 30'001, 131'072, 131'073, 1'048'577, 9'000'001};

struct MapToIndex {
    __device__ std::uint64_t operator()(std::size_t i) const { return i; }
};

struct MapToOne {
    __device__ std::uint64_t operator()(std::size_t /*i*/) const { return 1; }
};

/// The rounding of the sum of these terms depends on the order of the additions.
struct MapToHarmonicTerm {
    __device__ float operator()(std::size_t i) const { return 1 / static_cast<float>(i + 1); }
};

/// Runs `submit_item(count, after)` twice for each of `index_counts`: once by itself, and once with
/// a dependency that all counts share, so that they are fused. Passes the results to
/// `check_results(count, unfused, fused)`.
template <class SubmitItem, class CheckResults>
void check_unfused_and_fused(SubmitItem submit_item, CheckResults check_results) {
    PTL::Promise<void> trigger;
    const kernels::Futures triggered = make_future_vector(trigger.get_future());
    std::vector<decltype(submit_item(0, triggered))> fused_items;
    fused_items.reserve(index_counts.size());
    for (const std::size_t count : index_counts)
        fused_items.push_back(submit_item(count, triggered));
    trigger.set_value();
    for (std::size_t i = 0; i < index_counts.size(); ++i) {
        const std::size_t count = index_counts[i];
        SCOPED_TRACE(count);
        check_results(count, submit_item(count, kernels::Futures()).get(), fused_items[i].get());
    }
}

TEST_F(DeviceCode, ItemsAreFusedOnlyIfNamesAreEqual) {
    gpu::Buffer<int> buffer(300);
    gpu::fill(buffer.data(), buffer.size(), 7).get();
    EXPECT_EQ(sum_buffer(buffer).get(), 2100);

    PTL::Promise<void> trigger;
    const auto triggered = trigger.get_future();
    const std::uint64_t initial_launch_count = gpu::device_counters(0).launches;
    std::vector<PTL::Future<std::uint64_t>> totals;
    for (const char* name : {"left", "right", "left"}) {
        totals.push_back(gpu::transform_reduce(name, 5, std::uint64_t{0}, MapToOne(),
                                               cuda::std::plus<>{}, triggered));
    }
    trigger.set_value();
    EXPECT_THAT(PTL::when_all(std::move(totals)).get(), ElementsAre(5, 5, 5));
    EXPECT_EQ(gpu::device_counters(0).launches - initial_launch_count, 2);
}

TEST_F(DeviceCode, ForEachVisitsEachIndexOnce) {
    const auto count_visits = [](std::size_t count, const kernels::Futures& dependencies) {
        gpu::Buffer<int> visit_counts(count + 1);
        submit_fill(visit_counts, 0).get();
        auto visited = kernels::add_to_each(visit_counts.data(), count, 1, dependencies);
        // The sum of squares equals the sum only if no index was visited twice.
        auto sum = sum_buffer(visit_counts, visited);
        auto square_sum = kernels::sum_squares(visit_counts.data(), count,
                                               make_future_vector(std::move(visited)));
        return PTL::when_all(std::move(sum), std::move(square_sum));
    };
    check_unfused_and_fused(count_visits, [](std::size_t count, auto unfused, auto fused) {
        EXPECT_THAT(unfused, testing::FieldsAre(count, count));
        EXPECT_EQ(fused, unfused);
    });
}

TEST_F(DeviceCode, ReductionVisitsEachIndexOnce) {
    const auto sum_indices = [](std::size_t count, const kernels::Futures& dependencies) {
        return gpu::transform_reduce(count, std::uint64_t{0}, MapToIndex{}, cuda::std::plus<>{},
                                     dependencies);
    };
    check_unfused_and_fused(sum_indices,
                            [](std::size_t count, std::uint64_t unfused, std::uint64_t fused) {
                                EXPECT_EQ(unfused, count * (count - 1) / 2);
                                EXPECT_EQ(fused, unfused);
                            });
}

TEST_F(DeviceCode, ReductionIsBitwiseIdenticalFusedAndUnfused) {
    const auto sum_terms = [](std::size_t count, const kernels::Futures& dependencies) {
        return gpu::transform_reduce(count, 0.0F, MapToHarmonicTerm{}, cuda::std::plus<>{},
                                     dependencies);
    };
    check_unfused_and_fused(sum_terms, [](std::size_t count, float unfused, float fused) {
        double expected = 0;
        for (std::size_t i = 1; i <= count; ++i) expected += 1 / static_cast<double>(i);
        EXPECT_NEAR(unfused, expected, 1e-4);
        EXPECT_EQ(fused, unfused);
    });
}

TEST_F(DeviceCode, ReductionSupportsCountsBeyond32Bits) {
    const std::size_t count = (std::size_t{1} << 32) + 5;
    EXPECT_EQ(gpu::transform_reduce(count, std::uint64_t{0}, MapToOne{}, cuda::std::plus<>{}).get(),
              count);
}

/// Has 256 bytes, the maximum size of a result.
struct Histogram {
    std::uint32_t bins[64];
};

struct MapToHistogram {
    __device__ Histogram operator()(std::size_t i) const {
        Histogram histogram{};
        histogram.bins[i % 64] = 1;
        return histogram;
    }
};

struct AddHistograms {
    __device__ Histogram operator()(Histogram left, const Histogram& right) const {
        for (int i = 0; i < 64; ++i) left.bins[i] += right.bins[i];
        return left;
    }
};

TEST_F(DeviceCode, ReductionSupportsMaximumResultSize) {
    const auto compute_histogram = [](std::size_t count, const kernels::Futures& dependencies) {
        return gpu::transform_reduce(count, Histogram{}, MapToHistogram{}, AddHistograms{},
                                     dependencies);
    };
    const auto check_bins = [](std::size_t count, const Histogram& unfused,
                               const Histogram& fused) {
        for (std::size_t i = 0; i < 64; ++i) EXPECT_EQ(unfused.bins[i], (count + 63 - i) / 64);
        EXPECT_THAT(fused.bins, testing::ElementsAreArray(unfused.bins));
    };
    check_unfused_and_fused(compute_histogram, check_bins);
}

/// Computes the minimum of `offset - i`. nvcc does not allow these lambdas in a test body.
PTL::Future<int> compute_minimum(int offset, std::size_t count,
                                 const kernels::Futures& dependencies) {
    const auto map = [=] __host__ __device__(std::size_t i) {
        return offset - static_cast<int>(i);
    };
    const auto combine = [] __host__ __device__(int left, int right) { return min(left, right); };
    return gpu::transform_reduce(count, INT_MAX, map, combine, dependencies);
}

TEST_F(DeviceCode, ReductionAcceptsHostDeviceLambdas) {
    const auto submit_minimum = [](std::size_t count, const kernels::Futures& dependencies) {
        return compute_minimum(static_cast<int>(count) + 6, count, dependencies);
    };
    check_unfused_and_fused(submit_minimum, [](std::size_t count, int unfused, int fused) {
        EXPECT_EQ(unfused, count == 0 ? INT_MAX : 7);
        EXPECT_EQ(fused, unfused);
    });
}

struct LargeCallable {
    int values[1000];
    __device__ int operator()(std::size_t i) const { return values[i]; }
};

struct MutableCallable {
    int call_count = 0;
    __device__ int operator()(std::size_t /*i*/) { return ++call_count; }
};

struct OwningCallable {
    std::shared_ptr<int> token;
    __device__ void operator()(std::size_t /*i*/) const {}
};

TEST_F(DeviceCode, CallableMayBeLargeMutableOrOwning) {
    LargeCallable large_callable{};
    std::fill_n(large_callable.values, 1000, 3);
    EXPECT_EQ(gpu::transform_reduce(1000, 0, large_callable, cuda::std::plus<>{}).get(), 3000);
    EXPECT_EQ(gpu::transform_reduce(5000, 0, MutableCallable{}, cuda::std::plus<>{}).get(), 5000);

    const auto token = std::make_shared<int>();
    PTL::Promise<void> trigger;
    auto item = gpu::for_each(10, OwningCallable{token}, trigger.get_future());
    EXPECT_EQ(token.use_count(), 2);
    trigger.set_value();
    item.wait();
    EXPECT_EQ(token.use_count(), 1);
}

using ExternalCapture = GpuTest;

TEST_F(ExternalCapture, FromStreamRejectsCapturingStream) {
    const kernels::Stream stream = kernels::create_stream();
    ASSERT_EQ(cudaStreamBeginCapture(stream, cudaStreamCaptureModeRelaxed), cudaSuccess);
    EXPECT_THAT([&] { gpu::from_stream(stream).get(); },
                throws_with_message<gpu::Error>("being captured"));
    cudaGraph_t graph = nullptr;
    EXPECT_EQ(cudaStreamEndCapture(stream, &graph), cudaSuccess);
    cudaGraphDestroy(graph);
}

TEST_F(ExternalCapture, ConcurrentItemsRunAndDoNotInvalidateGlobalCapture) {
    const kernels::Stream stream = kernels::create_stream();
    ASSERT_EQ(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal), cudaSuccess);
    run_on_threads(1, [](int /*index*/) {
        const std::vector<int> values(1'000'000, 3);
        gpu::Buffer<int> buffer(values.size());
        EXPECT_EQ(sum_buffer(buffer, gpu::copy(buffer.data(), values.data(), values.size())).get(),
                  3'000'000);
    });
    cudaGraph_t graph = nullptr;
    EXPECT_EQ(cudaStreamEndCapture(stream, &graph), cudaSuccess);
    cudaGraphDestroy(graph);
}

}  // namespace
}  // namespace test
