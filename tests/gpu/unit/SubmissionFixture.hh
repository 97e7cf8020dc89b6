#pragma once

#include "gpu/runtime/DeviceRuntime.hh"
#include "tests/gpu/unit/FakeBackend.hh"

#include <gtest/gtest.h>

#include <algorithm>
#include <cstddef>
#include <memory>
#include <string_view>
#include <utility>

namespace test {

/// A submission of one item with an `int` result, whose launch the test performs step by step.
class ManualSubmission final : public PTL::detail::Submission {
public:
    ManualSubmission(PTL::detail::Launcher& launcher, std::string_view name,
                     const PTL::detail::FutureStateVector& dependencies)
        : Submission(launcher, name, sizeof(int), LaunchPolicy::any_thread,
                     {dependencies, /*can_wait_on_device=*/true}) {}

    using Submission::add_item;

    bool is_started = false;

private:
    void start_launch() noexcept override { is_started = true; }
};

struct ManualItem {
    std::shared_ptr<ManualSubmission> submission;
    PTL::Future<int> future;
};

/// Provides the components of a device that has not been started, so there is no poller thread. A
/// test must launch and complete each item that it dispatches.
class SubmissionFixture : public testing::Test {
protected:
    template <class... Dependencies>
    ManualItem dispatch_item(std::string_view name, const Dependencies&... dependencies) {
        using namespace PTL::detail;
        const FutureStateVector states = list_dependencies(dependencies...);
        auto state = make_state<GpuResultState<int>>();
        auto submission =
            make_submission<ManualSubmission>(device_runtime.get_launcher(), name, states);
        submission->add_item(*state, states);
        submission->dispatch();
        return {.submission = std::move(submission),
                .future = FutureAccess::make_future<int>(std::move(state))};
    }

    /// Appends `submissions` to `queue` as one launch, and returns its pending event. The results
    /// are zero.
    PTL::detail::CompletionEventPtr launch_submissions(
        const PTL::detail::SubmissionVector& submissions) {
        auto event = device_runtime.get_event_pool().acquire_event(nullptr, /*has_results=*/true);
        std::fill_n(event->results, PTL::detail::CompletionEvent::max_launch_result_bytes,
                    std::byte{0});
        for (const auto& submission : submissions) submission->collect_dependency_events();
        queue.append(submissions, event, [&] { backend.record_event(event->handle, nullptr); });
        for (const auto& submission : submissions) submission->mark_launched();
        return event;
    }

    /// Does what a round of the poller does, and returns the submissions that it completed.
    PTL::detail::SubmissionVector poll_and_complete() {
        PTL::detail::RetryingDeque<PTL::detail::SubmissionPtr> completed;
        const std::size_t completed_count = queue.pop_completed(backend, completed);
        EXPECT_EQ(completed_count, completed.size());
        for (const auto& submission : completed) EXPECT_TRUE(submission->complete_items());
        return {completed.begin(), completed.end()};
    }

    /// Launches `item` and completes it.
    void run_item(const ManualItem& item) {
        FakeBackend::complete_event(launch_submissions({item.submission})->handle);
        EXPECT_EQ(poll_and_complete().size(), 1U);
    }

    FakeBackend backend;
    PTL::detail::DeferredReclaimer reclaimer;
    PTL::detail::SubmissionRegistry registry{reclaimer};
    PTL::detail::DeviceRuntime device_runtime{backend, /*device=*/0, registry};
    PTL::detail::InFlightQueue queue;
};

}  // namespace test
