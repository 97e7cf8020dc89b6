// `gpu::sum` of device memory. HostFallbackTest.cc tests it with host memory.

#include "gpu/launch/CompletionEvent.hh"
#include "tests/gpu/support/GpuTest.hh"

#include <numeric>
#include <random>

namespace test {
namespace {

template <class T>
class TypedSum : public GpuTest {};

using ElementTypes =
    testing::Types<float, double, std::int32_t, std::uint32_t, std::int64_t, std::uint64_t>;
TYPED_TEST_SUITE(TypedSum, ElementTypes, );

TYPED_TEST(TypedSum, IsExactAtAnyLengthAndOffset) {
    using Wide = gpu::Wide<TypeParam>;
    // The values are integers of up to 31 bits. A `double` accumulator adds them exactly, and a
    // `float` or 32-bit accumulator would not.
    std::mt19937 generator(7);
    std::vector<TypeParam> values(1'100'000);
    const std::int64_t bias = std::is_signed_v<TypeParam> ? std::int64_t{1} << 30 : 0;
    for (auto& value : values)
        value = static_cast<TypeParam>(static_cast<std::int64_t>(generator() / 2) - bias);

    gpu::Buffer<TypeParam> buffer(values.size());
    const auto uploaded = gpu::copy(buffer.data(), values.data(), values.size());
    for (const std::size_t offset : {0U, 1U, 3U}) {
        for (const std::size_t count : {0U, 1U, 2U, 5U, 31U, 1025U, 4096U, 65'537U, 1'099'997U}) {
            const TypeParam* const data = values.data() + offset;
            EXPECT_EQ(gpu::sum(buffer.data() + offset, count, uploaded).get(),
                      std::accumulate(data, data + count, Wide{}))
                << count << " elements at offset " << offset;
        }
    }
}

using Sum = GpuTest;

TEST_F(Sum, SupportsCountsBeyond32Bits) {
    const std::size_t max_count = (std::size_t{1} << 32) + 5;
    if (gpu::device_info(0).total_memory < 5 * max_count) GTEST_SKIP() << "the device is too small";
    gpu::Buffer<int> buffer(max_count);
    const auto filled = submit_fill(buffer, -3);
    for (const std::size_t count : {max_count, max_count / 2}) {
        EXPECT_EQ(gpu::sum(buffer.data(), count, filled).get(),
                  -3 * static_cast<std::int64_t>(count));
    }
}

TEST_F(Sum, IsBitwiseIdenticalAtAnyWorkerCount) {
    std::vector<float> values(500'000);
    for (std::size_t i = 0; i < values.size(); ++i)
        values[i] = 1 / (static_cast<float>(i % 999) + 0.3F);
    gpu::Buffer<float> buffer(values.size());
    gpu::copy(buffer.data(), values.data(), values.size()).get();

    std::vector<double> totals;
    for (const std::size_t worker_count : {1U, 2U, 16U}) {
        TestPool pool(worker_count);
        PTL::TaskGroup<double> group(std::plus<>{}, &pool);
        for (std::size_t i = 0; i < 1000; ++i) {
            group.exec([&, i] { return gpu::sum(buffer.data() + (500 * i), 500); });
            group.exec(
                [&, i] { return gpu::sum(buffer.data(), i % 100 == 0 ? buffer.size() : 0); });
        }
        totals.push_back(group.join());
    }
    const double expected = 11 * std::accumulate(values.begin(), values.end(), 0.0);
    EXPECT_NEAR(totals[0], expected, expected * 1e-12);
    EXPECT_THAT(totals, testing::Each(totals[0]));
}

TEST_F(Sum, ResultMayEqualPollingSentinel) {
    const std::uint64_t sentinel = PTL::detail::CompletionEvent::result_sentinel;
    gpu::Buffer<std::uint64_t> buffer(1);
    gpu::copy(buffer.data(), &sentinel, 1).get();
    EXPECT_EQ(sum_buffer(buffer).get(), sentinel);
}

/// When threads share a stream, their kernels and their events may be enqueued in different orders.
TEST_F(Sum, CompletesOnlyAfterOwnKernelOnSharedStream) {
    gpu::Buffer<std::int64_t> buffer(300'000);  // Too large to be fused.
    const std::vector<std::int64_t> ones(buffer.size(), 1);
    gpu::copy(buffer.data(), ones.data(), ones.size()).get();
    run_on_threads(48, [&](int /*index*/) {
        std::vector<PTL::Future<std::int64_t>> totals(is_sanitized_build ? 2 : 20);
        for (auto& total : totals) total = sum_buffer(buffer);
        for (auto& total : totals) EXPECT_EQ(total.get(), 300'000);
    });
}

}  // namespace
}  // namespace test
