// The behavior of the GPU library on host memory, which needs no device.

#include "tests/harness/Harness.hh"

#include <PTL/gpu.hh>

#include <limits>
#include <numeric>
#include <set>

namespace test {
namespace {

namespace gpu = PTL::gpu;

TEST(HostFallback, SumIsExactAtAnyLengthAndOffset) {
    std::vector<int> values(300'000);
    std::ranges::iota(values, -1000);
    for (const std::size_t count : {0U, 1U, 15U, 16U, 17U, 65'535U, 65'536U, 299'997U}) {
        const int* const data = values.data() + 3;
        EXPECT_EQ(gpu::sum(data, count).get(),
                  std::accumulate(data, data + count, std::int64_t{0}));
    }
}

TEST(HostFallback, SumAccumulatesInWiderType) {
    const std::vector<float> floats{1e8F, 1.0F, -1e8F};
    const std::vector<unsigned> maximums(3, std::numeric_limits<unsigned>::max());
    const std::vector<long long> overflowing{std::numeric_limits<long long>::max(), 1};
    EXPECT_EQ(gpu::sum(floats.data(), 3).get(), 1.0);
    EXPECT_EQ(gpu::sum(maximums.data(), 3).get(), 3 * std::uint64_t{maximums[0]});
    EXPECT_EQ(gpu::sum(overflowing.data(), 2).get(), std::numeric_limits<std::int64_t>::min());
}

TEST(HostFallback, SumIsBitwiseIdenticalAtAnyWorkerCount) {
    std::vector<double> values(1'000'003);
    for (std::size_t i = 0; i < values.size(); ++i)
        values[i] = 1 / (static_cast<double>(i % 999) + 0.3);
    std::set<double> distinct_results;
    for (const std::size_t worker_count : {1U, 2U, 7U}) {
        TestPool pool(worker_count);
        distinct_results.insert(
            run_on_pool(pool, [&] { return gpu::sum(values.data(), values.size()).get(); }));
    }
    EXPECT_EQ(distinct_results.size(), 1U);
}

TEST(HostFallback, WaitsForDependenciesAndPropagatesTheirErrors) {
    std::vector<int> source(100);
    std::vector<int> destination(100);
    const auto filled = PTL::async([&] {
        sleep_for_observation_window();  // A copy that ignored its dependency would run meanwhile.
        std::ranges::fill(source, 2);
    });
    const auto copied = gpu::copy(destination.data(), source.data(), 100, filled);
    EXPECT_EQ(gpu::sum(destination.data(), 100, copied).get(), 200);

    const auto failed_task = PTL::async([] { throw std::runtime_error("no input"); });
    EXPECT_THAT([&] { gpu::sum(destination.data(), 100, failed_task).get(); },
                throws_with_message<gpu::Error>(
                    "\"sum\" failed on the host: a dependency failed: no input"));
}

TEST(HostFallback, InvalidArrayThrowsImmediately) {
    std::vector<int> values(10);
    int* const data = values.data();
    const int* const null_data = nullptr;
    const auto* const misaligned_data =
        reinterpret_cast<const int*>(reinterpret_cast<const char*>(data) + 1);
    constexpr auto max_count = std::numeric_limits<std::size_t>::max();
    const auto throws_error = throws_with_message<gpu::Error>;

    EXPECT_THAT([&] { gpu::sum(null_data, 5); }, throws_error("null pointer"));
    EXPECT_THAT([&] { gpu::copy(data, null_data, 5); }, throws_error("null pointer"));
    EXPECT_THAT([&] { gpu::sum(data, max_count); }, throws_error("larger than any memory"));
    EXPECT_THAT([&] { gpu::Buffer<int>{max_count}; }, throws_error("larger than any memory"));
    EXPECT_THAT([&] { gpu::sum(misaligned_data, 2); }, throws_error("not a multiple"));
    EXPECT_THAT([&] { gpu::copy(data + 2, data, 3); }, throws_error("overlap"));
    EXPECT_EQ(gpu::sum(null_data, 0).get(), 0);
}

void call_device_functions_without_device() {
    set_env("CUDA_VISIBLE_DEVICES", "");
    const auto throws_reason = testing::ThrowsMessage<gpu::Error>(testing::AllOf(
        HasSubstr("no GPU: "), testing::AnyOf(HasSubstr("without CUDA"), HasSubstr("driver"),
                                              HasSubstr("no CUDA-capable device"))));
    EXPECT_EQ(gpu::device_count(), 0);
    EXPECT_THAT([] { gpu::this_device(); }, throws_reason);
    EXPECT_THAT([] { gpu::set_device(0); }, throws_reason);
    EXPECT_THAT([] { gpu::device_info(0); }, throws_reason);
    EXPECT_THAT([] { gpu::Buffer<int>{1}; }, throws_reason);
    EXPECT_THAT([] { gpu::submit("item", [](gpu::Context& /*context*/) {}); }, throws_reason);
    EXPECT_THAT([] { gpu::select_device(); }, throws_reason);
    EXPECT_EQ(gpu::try_select_device(), std::nullopt);
    // These three do nothing without a device.
    gpu::release_device();
    gpu::forget_selection();
    gpu::unpin();
}

TEST(HostFallback, DeviceFunctionsThrowReasonWithoutDevice) {
    PTL_RUN_IN_NEW_PROCESS(call_device_functions_without_device);
}

}  // namespace
}  // namespace test
