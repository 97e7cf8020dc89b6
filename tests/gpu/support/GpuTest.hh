// The fixture and helpers of the tests that run on both the simulated backend and a real GPU.
#pragma once

#include "tests/gpu/support/Kernels.hh"
#include "tests/harness/Harness.hh"

#include <PTL/gpu.hh>

#include <atomic>

namespace test {

namespace gpu = PTL::gpu;

/// Skips the test if there is no device, and otherwise loads the test kernels.
class GpuTest : public testing::Test {
protected:
    void SetUp() override {
        if (gpu::device_count() == 0) GTEST_SKIP() << "there is no GPU";
        kernels::load_kernels();
    }
};

/// Launches kernels that spin until `unblock_streams`, so that a test controls when work completes.
class StreamBlocker {
public:
    StreamBlocker() { flag_[0] = 0; }

    /// Launches a spinning kernel on `stream`.
    void block_stream(kernels::Stream stream) const {
        kernels::spin_until_flag(stream, flag_.data());
    }

    /// Lets all spinning kernels of this blocker complete, including those launched later.
    void unblock_streams() { std::atomic_ref(flag_[0]).store(1); }

    /// Launches a spinning kernel through `gpu::submit`.
    PTL::Future<void> submit_blocking_item() const {
        return gpu::submit("block",
                           [this](gpu::Context& context) { block_stream(context.stream()); });
    }

    /// Launches a spinning kernel through `gpu::for_each`.
    PTL::Future<void> submit_fused_blocking_item() const {
        return kernels::spin_until_flag_fused(flag_.data());
    }

private:
    gpu::PinnedBuffer<int> flag_{1};
};

/// A `gpu::submit` callable or graph node that launches no work.
inline constexpr auto launch_nothing = [](gpu::Context& /*context*/) {};

/// A `gpu::submit` callable or graph node whose launch CUDA rejects.
inline constexpr auto launch_invalid_kernel = [](gpu::Context& context) {
    kernels::launch_invalid_config(context.stream());
};

/// Sets every element of `buffer` to `value` with `gpu::submit`, so the item is never fused.
template <class... Dependencies>
PTL::Future<void> submit_fill(gpu::Buffer<int>& buffer, int value,
                              const Dependencies&... dependencies) {
    const auto launch = [data = buffer.data(), count = buffer.size(),
                         value](gpu::Context& context) {
        kernels::launch_fill(context.stream(), data, count, value);
    };
    return gpu::submit("fill", launch, dependencies...);
}

/// Moves `futures` into a vector, for the `dependencies` parameter of the functions in `kernels`.
template <class... Futures>
kernels::Futures make_future_vector(Futures... futures) {
    kernels::Futures result;
    (result.push_back(std::move(futures)), ...);
    return result;
}

template <class T, class... Dependencies>
auto sum_buffer(const gpu::Buffer<T>& buffer, const Dependencies&... dependencies) {
    return gpu::sum(buffer.data(), buffer.size(), dependencies...);
}

}  // namespace test
