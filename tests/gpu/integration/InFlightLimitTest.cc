// The in-flight limit applies backpressure to a fast producer, and never causes a deadlock.

#include "tests/gpu/support/GpuTest.hh"

namespace test {
namespace {

class InFlightLimit : public GpuTest {
protected:
    void TearDown() override { gpu::set_in_flight_limit(default_limit_); }

private:
    std::size_t default_limit_ = gpu::in_flight_limit();
};

/// Calls `submit_item(dependencies)` 30 times on a producer thread, where `dependencies` holds one
/// blocked item. Expects the producer to stop at the limit, and to resume when it is raised.
template <class SubmitItem>
void expect_backpressure(SubmitItem submit_item) {
    gpu::set_in_flight_limit(10);
    StreamBlocker blocker;
    const kernels::Futures dependencies = make_future_vector(blocker.submit_blocking_item());
    std::atomic<int> submitted_count{0};
    std::thread producer([&] {
        kernels::Futures items;
        for (; submitted_count < 30; ++submitted_count) items.push_back(submit_item(dependencies));
        for (auto& item : items) item.get();
    });
    for (const int limit : {10, 20}) {
        gpu::set_in_flight_limit(static_cast<std::size_t>(limit));
        // The blocked item counts toward the limit too.
        EXPECT_TRUE(wait_until([&] { return submitted_count == limit - 1; }));
        sleep_for_observation_window();  // A producer that ignored the limit would exceed it.
        EXPECT_EQ(submitted_count, limit - 1);
    }
    blocker.unblock_streams();
    producer.join();
}

TEST_F(InFlightLimit, BlocksProducerOfFusedItems) {
    expect_backpressure(
        [](const auto& dependencies) { return kernels::add_to_each(nullptr, 0, 0, dependencies); });
}

TEST_F(InFlightLimit, BlocksProducerOfCallables) {
    expect_backpressure([](const auto& dependencies) {
        return gpu::submit("empty", launch_nothing, dependencies);
    });
}

TEST_F(InFlightLimit, HasDocumentedDefaultAndRejectsZero) {
    EXPECT_EQ(gpu::in_flight_limit(), 16'384U);
    EXPECT_THAT([] { gpu::set_in_flight_limit(0); }, throws_with_message<gpu::Error>("limit of 0"));
}

TEST_F(InFlightLimit, DoesNotCountItemsBlockedOnPromise) {
    gpu::set_in_flight_limit(2);
    gpu::Buffer<int> buffer(10);
    PTL::Promise<void> trigger;
    kernels::Futures tail = make_future_vector(submit_fill(buffer, 0, trigger.get_future()));
    for (int i = 0; i < 50; ++i)
        tail = make_future_vector(kernels::add_to_each(buffer.data(), 10, 1, tail));
    auto total = sum_buffer(buffer, tail);
    trigger.set_value();
    EXPECT_EQ(total.get(), 500);
}

TEST_F(InFlightLimit, NestedWorkDoesNotDeadlockAtLimitOfOne) {
    gpu::set_in_flight_limit(1);
    const std::vector<int> values(50'000, 1);
    for (const std::size_t worker_count : {0U, 1U, 4U}) {
        TestPool pool(worker_count);
        PTL::TaskGroup<std::int64_t> group(std::plus<>{}, &pool);
        for (int i = 0; i < 30; ++i) {
            group.exec([&] {
                const auto buffer = std::make_shared<gpu::Buffer<int>>(values.size());
                const auto uploaded = gpu::copy(buffer->data(), values.data(), values.size());
                const auto wait_for_nested_sum = [buffer](gpu::Context& /*context*/) {
                    return sum_buffer(*buffer).get();
                };
                return gpu::submit("nested", wait_for_nested_sum, uploaded)
                    .then(pool, [buffer](std::int64_t sum) {
                        return sum + sum_buffer(*buffer, submit_fill(*buffer, 2)).get();
                    });
            });
        }
        EXPECT_EQ(group.join(), 30 * 150'000);
    }
}

TEST_F(InFlightLimit, AppliesToChainOnceItsInitialPromiseIsSet) {
    StreamBlocker blocker;
    PTL::Promise<void> trigger;
    kernels::Futures tail =
        make_future_vector(blocker.submit_blocking_item(), trigger.get_future());
    for (int i = 0; i < 1000; ++i)
        tail = make_future_vector(kernels::add_to_each(nullptr, 0, 0, tail));
    trigger.set_value();
    gpu::set_in_flight_limit(1000);
    std::atomic<int> submitted_count{0};
    std::thread producer([&] {
        for (; submitted_count < 3000; ++submitted_count)
            tail = make_future_vector(kernels::add_to_each(nullptr, 0, 0, tail));
    });
    // A producer that ignored the limit would submit 1000 items within these two windows.
    sleep_for_observation_window();
    sleep_for_observation_window();
    EXPECT_LT(submitted_count, 1000);
    blocker.unblock_streams();
    producer.join();
    tail.front().get();
}

}  // namespace
}  // namespace test
