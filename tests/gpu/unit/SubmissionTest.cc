#include "gpu/launch/Submission.hh"

#include "tests/gpu/unit/SubmissionFixture.hh"
#include "tests/harness/Harness.hh"

#include <PTL/Promise.hh>

#include <stdexcept>
#include <string>
#include <vector>

namespace test {
namespace {

using PTL::detail::CompletionEventPtr;
using testing::ElementsAre;
using testing::IsEmpty;

using Submission = SubmissionFixture;

TEST_F(Submission, StartsOnceHostDependencyIsComplete) {
    PTL::Promise<void> promise;
    const PTL::Future<void> dependency = promise.get_future();
    const ManualItem item = dispatch_item("item", dependency);
    EXPECT_FALSE(item.submission->is_started);
    EXPECT_FALSE(item.submission->wait_if_unblocked(item.submission->get_first_item()));

    promise.set_value();
    EXPECT_TRUE(item.submission->is_started);
    run_item(item);
}

TEST_F(Submission, StartsOnceDeviceDependencyIsLaunched) {
    const ManualItem dependency = dispatch_item("dependency");
    const ManualItem dependent = dispatch_item("dependent", dependency.future);
    EXPECT_FALSE(dependent.submission->is_started);

    const CompletionEventPtr event = launch_submissions({dependency.submission});
    ASSERT_TRUE(dependent.submission->is_started);
    EXPECT_THAT(dependent.submission->collect_dependency_events(), ElementsAre(event));

    FakeBackend::complete_event(event->handle);
    poll_and_complete();
    EXPECT_THAT(dependent.submission->collect_dependency_events(), IsEmpty());
    run_item(dependent);
}

TEST_F(Submission, CompletesOnlyOnce) {
    const ManualItem item = dispatch_item("item");
    run_item(item);
    EXPECT_FALSE(item.submission->complete_items());
}

TEST_F(Submission, IsRegisteredFromDispatchUntilCompletion) {
    const ManualItem first = dispatch_item("first");
    const ManualItem second = dispatch_item("second");
    const ManualItem third = dispatch_item("third");
    const auto list_names = [this] {
        std::vector<std::string> names;
        for (const auto& pending : registry.list_pending_submissions())
            names.push_back(pending.submission->get_name());
        return names;
    };
    run_item(second);
    EXPECT_THAT(list_names(), ElementsAre("first", "third"));
    run_item(first);
    EXPECT_THAT(list_names(), ElementsAre("third"));
    run_item(third);
    EXPECT_THAT(list_names(), IsEmpty());
}

TEST_F(Submission, ReportsOnlyRootCauseAtEndOfChain) {
    const ManualItem root = dispatch_item("root");
    const ManualItem middle = dispatch_item("middle", root.future);
    ManualItem last = dispatch_item("last", middle.future);
    root.submission->fail_without_launch(std::make_exception_ptr(std::runtime_error("no input")));
    run_item(middle);
    run_item(last);
    EXPECT_THAT([&] { last.future.get(); },
                throws_with_message<PTL::gpu::Error>(
                    "PTL: \"last\" failed on device 0: a dependency failed: "
                    "PTL: \"root\" failed on device 0: no input"));
}

}  // namespace
}  // namespace test
