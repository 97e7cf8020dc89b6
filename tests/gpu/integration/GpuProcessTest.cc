// Process exit and fork while the GPU module is in use.

#include "tests/gpu/support/GpuTest.hh"

#include <cstdio>
#include <cstdlib>

namespace test {
namespace {

using GpuProcess = GpuTest;
using testing::ExitedWithCode;

/// Exits while a task of the default pool has yet to submit a copy and a sum. Prints the sum.
[[noreturn]] void exit_before_task_submits_work() {
    static std::atomic<bool> has_exit_begun{false};
    gpu::Buffer<int> buffer(1'000'000);
    const std::vector<int> values(buffer.size(), 2);
    PTL::async([&, data = buffer.data()] {
        EXPECT_TRUE(wait_until([] { return has_exit_begun.load(); }));
        return gpu::sum(data, values.size(), gpu::copy(data, values.data(), values.size()));
    }).then([](std::int64_t total) { std::fputs(std::to_string(total).c_str(), stderr); });
    // This handler is registered last, so it runs before those of the library.
    EXPECT_EQ(std::atexit([] { has_exit_begun = true; }), 0);
    std::exit(0);
}

TEST_F(GpuProcess, ExitWaitsForPendingWork) {
    EXPECT_EXIT(exit_before_task_submits_work(), ExitedWithCode(0), "2000000");
}

TEST_F(GpuProcess, CallableMayCallExit) {
    const auto call_exit = [](gpu::Context& /*context*/) { std::exit(5); };
    const auto call_exit_on_worker = [&] {
        PTL::Promise<void> trigger;
        auto item = gpu::submit("exit", call_exit, trigger.get_future());
        trigger.set_value();
        item.get();
    };
    EXPECT_EXIT(gpu::submit("exit", call_exit).get(), ExitedWithCode(5), "");
    EXPECT_EXIT(call_exit_on_worker(), ExitedWithCode(5), "");
}

/// Exits with a chain of fused items in flight, and with one item that can never be launched.
[[noreturn]] void exit_with_pending_fused_items() {
    static auto& unset_promise = *new PTL::Promise<void>;
    kernels::add_to_each(nullptr, 0, 0, make_future_vector(unset_promise.get_future()));
    static gpu::Buffer<int> buffer(100);
    kernels::Futures tail = make_future_vector(submit_fill(buffer, 0));
    for (int i = 0; i < 500; ++i)
        tail = make_future_vector(kernels::add_to_each(buffer.data(), 100, 1, tail));
    sum_buffer(buffer, tail);
    std::exit(0);
}

TEST_F(GpuProcess, ExitWithPendingFusedItemsPrintsNothing) {
    EXPECT_EXIT(exit_with_pending_fused_items(), ExitedWithCode(0), "^$");
}

[[noreturn]] void exit_while_thread_submits() {
    PTL::set_failure_handler(
        [](std::string_view /*origin*/, const std::exception_ptr& /*exception*/) {});
    static Latch& first_item_submitted = *new Latch;
    std::thread([] {
        try {
            for (kernels::Futures tail;; first_item_submitted.arrive())
                tail = make_future_vector(kernels::add_to_each(nullptr, 0, 0, tail));
        } catch (const gpu::Error&) {
            return;  // The process is exiting.
        }
    }).detach();
    first_item_submitted.wait();
    std::exit(0);
}

TEST_F(GpuProcess, ExitDoesNotWaitForThreadThatSubmitsIndefinitely) {
    EXPECT_EXIT(exit_while_thread_submits(), ExitedWithCode(0), "");
}

TEST_F(GpuProcess, ForkedChildHasNoDeviceAndExitsCleanly) {
    PTL_SKIP_UNLESS_FORK_WORKS();
    gpu::Buffer<int> buffer(10);
    submit_fill(buffer, 1).get();
    const int exit_status = run_in_forked_child([&] {
        EXPECT_EQ(gpu::device_count(), 0);
        EXPECT_THAT([&] { sum_buffer(buffer); }, throws_with_message<gpu::Error>("forked child"));
        buffer = {};
        std::exit(HasFailure() ? 1 : 0);
    });
    EXPECT_EQ(exit_status, 0);
    EXPECT_EQ(sum_buffer(buffer).get(), 10);
}

}  // namespace
}  // namespace test
