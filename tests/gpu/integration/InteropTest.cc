// Support for other CUDA libraries: per-stream resources, scratch memory, and futures for the
// application's own streams and events.

#include "tests/gpu/support/GpuTest.hh"

namespace test {
namespace {

using Interop = GpuTest;

struct CountedResource {
    explicit CountedResource(cudaStream_t owning_stream) : stream(owning_stream) {
        ++instance_count;
    }

    static inline std::atomic<int> instance_count{0};
    cudaStream_t stream;
    int user_count = 0;
};

TEST_F(Interop, ResourceIsUniquePerStreamAndAccessedExclusively) {
    const auto use_resource = [](gpu::Context& context) {
        auto& resource = context.resource<CountedResource>();
        EXPECT_EQ(resource.stream, context.stream());
        EXPECT_EQ(&context.resource<CountedResource>(), &resource);
        EXPECT_EQ(++resource.user_count, 1);
        std::this_thread::yield();
        --resource.user_count;
    };
    const auto use_resource_nested = [&](gpu::Context& context) {
        use_resource(context);
        gpu::submit("inner", use_resource).get();
    };
    EXPECT_EQ(CountedResource::instance_count, 0);
    run_on_threads(24, [&](int /*index*/) {
        for (int i = 0; i < 20; ++i) gpu::submit("outer", use_resource_nested).get();
    });
    constexpr int kernel_stream_count = 16;
    EXPECT_LE(CountedResource::instance_count, kernel_stream_count);
}

TEST_F(Interop, ThrowingResourceConstructorFailsItemAndIsRetried) {
    static bool should_throw = true;
    struct ThrowingResource {
        explicit ThrowingResource(cudaStream_t /*stream*/) {
            if (std::exchange(should_throw, false)) throw std::runtime_error("no license");
        }
        int value = 7;
    };
    const auto read_value = [](gpu::Context& context) {
        return context.resource<ThrowingResource>().value;
    };
    EXPECT_THAT([&] { gpu::submit("read", read_value).get(); },
                throws_with_message<gpu::Error>("no license"));
    EXPECT_EQ(gpu::submit("read", read_value).get(), 7);
}

TEST_F(Interop, ScratchIsReusedInStreamOrder) {
    // Without reuse, the 12 items would need three times the device's memory.
    const std::size_t count = gpu::device_info(0).total_memory / sizeof(int) / 4;
    kernels::Futures tail;
    for (int i = 0; i < 12; ++i) {
        const auto use_scratch = [count](gpu::Context& context) {
            int* const scratch = context.scratch<int>(count);
            kernels::launch_fill(context.stream(), scratch + count - 100, 100, 1);
            EXPECT_NE(context.scratch<int>(1), scratch);
        };
        tail = make_future_vector(gpu::submit("use scratch", use_scratch, tail));
    }
    EXPECT_NO_THROW(tail.front().get());
}

TEST_F(Interop, FromStreamTracksExternalStream) {
    gpu::Buffer<int> buffer(100);
    const kernels::Stream blocked_stream = kernels::create_stream();
    const kernels::Stream idle_stream = kernels::create_stream();
    StreamBlocker blocker;
    blocker.block_stream(blocked_stream);
    kernels::launch_fill(blocked_stream, buffer.data(), buffer.size(), 4);
    auto filled = gpu::from_stream(blocked_stream);
    bool was_called = false;
    auto dependent =
        gpu::submit("dependent", [&](gpu::Context& /*context*/) { was_called = true; }, filled);
    auto total = sum_buffer(buffer, filled);

    gpu::from_stream(idle_stream).get();
    EXPECT_TRUE(was_called);
    EXPECT_FALSE(filled.wait_for(20ms));
    blocker.unblock_streams();
    EXPECT_EQ(total.get(), 400);
    filled.get();
    dependent.get();
    gpu::from_stream(nullptr).get();
}

TEST_F(Interop, FromEventIsUnaffectedByRerecording) {
    gpu::Buffer<int> buffer(100);
    const kernels::Stream blocked_stream = kernels::create_stream();
    const kernels::Stream idle_stream = kernels::create_stream();
    auto* const event = kernels::create_event();
    StreamBlocker blocker;
    blocker.block_stream(blocked_stream);
    kernels::launch_fill(blocked_stream, buffer.data(), buffer.size(), 5);
    kernels::record_event(event, blocked_stream);
    auto filled = gpu::from_event(event);
    kernels::record_event(event, idle_stream);

    gpu::from_event(event).get();
    EXPECT_FALSE(filled.wait_for(20ms));
    auto total = sum_buffer(buffer, filled);
    blocker.unblock_streams();
    EXPECT_EQ(total.get(), 500);
    EXPECT_THAT([] { gpu::from_event(nullptr); }, throws_with_message<gpu::Error>("null event"));
}

TEST_F(Interop, FromEventCompletesWithManyPendingFutures) {
    const kernels::Stream blocked_stream = kernels::create_stream();
    auto* const event = kernels::create_event();
    StreamBlocker blocker;
    blocker.block_stream(blocked_stream);
    kernels::record_event(event, blocked_stream);
    kernels::Futures futures(50);
    for (auto& future : futures) future = gpu::from_event(event);
    EXPECT_FALSE(futures.back().wait_for(20ms));
    blocker.unblock_streams();
    PTL::when_all(std::move(futures)).get();
}

}  // namespace
}  // namespace test
