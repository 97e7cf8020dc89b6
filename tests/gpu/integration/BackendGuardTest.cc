// The two scope guards of the backend. Each test runs in a new process, because it creates contexts
// or closes the backend permanently.

#include "gpu/backend/BackendAccessGuard.hh"
#include "gpu/backend/DeviceGuard.hh"
#include "tests/harness/Harness.hh"

namespace test {
namespace {

using PTL::detail::Backend;
using PTL::detail::BackendAccessGuard;
using PTL::detail::DeviceGuard;

bool can_access_backend() {
    bool was_called = false;
    BackendAccessGuard::run_if_available([&] { was_called = true; });
    return was_called;
}

void close_while_other_thread_holds_guard() {
    std::atomic<bool> has_close_returned{false};
    std::jthread closing_thread;
    {
        const BackendAccessGuard guard;
        closing_thread = std::jthread([&] {
            BackendAccessGuard::close_and_wait();
            has_close_returned = true;
        });
        run_on_threads(1, [](int /*index*/) {
            EXPECT_TRUE(wait_until([] { return !can_access_backend(); }));
        });
        EXPECT_TRUE(can_access_backend());  // A nested guard is still accepted.
        sleep_for_observation_window();     // A close that ignored the guard would return.
        EXPECT_FALSE(has_close_returned);
    }
    closing_thread.join();
    EXPECT_THAT([] { BackendAccessGuard(); }, throws_with_message<PTL::gpu::Error>("is exiting"));
}

TEST(BackendAccessGuard, CloseRejectsNewGuardsAndWaitsForOtherThreads) {
    PTL_RUN_IN_NEW_PROCESS(close_while_other_thread_holds_guard);
}

TEST(BackendAccessGuard, CloseDoesNotWaitForGuardOfCaller) {
    PTL_RUN_IN_NEW_PROCESS([] {
        EXPECT_FALSE(BackendAccessGuard::is_held_by_current_thread());
        const BackendAccessGuard guard;
        EXPECT_TRUE(BackendAccessGuard::is_held_by_current_thread());
        BackendAccessGuard::close_and_wait();
    });
}

TEST(DeviceGuard, RestoresPreviousContextIncludingNone) {
    PTL_RUN_IN_NEW_PROCESS([] {
        Backend& backend = Backend::get_instance();
        {
            const DeviceGuard outer_guard(backend, 1);
            {
                const DeviceGuard inner_guard(backend, 0);
                EXPECT_EQ(backend.find_current_device(), 0);
            }
            EXPECT_EQ(backend.find_current_device(), 1);
        }
        EXPECT_EQ(backend.find_current_device(), std::nullopt);
    });
}

}  // namespace
}  // namespace test
