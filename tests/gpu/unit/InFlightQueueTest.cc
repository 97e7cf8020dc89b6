#include "gpu/launch/InFlightQueue.hh"

#include "tests/gpu/unit/SubmissionFixture.hh"
#include "tests/harness/Harness.hh"

#include <array>
#include <cstddef>
#include <cstring>
#include <thread>
#include <vector>

namespace test {
namespace {

using PTL::detail::CompletionEventPtr;
using PTL::detail::SubmissionVector;
using testing::ElementsAre;
using testing::IsEmpty;

using InFlightQueue = SubmissionFixture;

TEST_F(InFlightQueue, PopsExactlyCompletedPrefixWithLogarithmicQueryCount) {
    constexpr std::size_t launch_count = 32;
    for (std::size_t prefix_length = 0; prefix_length <= launch_count; ++prefix_length) {
        SCOPED_TRACE(prefix_length);
        SubmissionVector submissions;
        std::vector<CompletionEventPtr> events;
        for (std::size_t i = 0; i < launch_count; ++i) {
            submissions.push_back(dispatch_item("item").submission);
            events.push_back(launch_submissions({submissions.back()}));
            if (i < prefix_length) FakeBackend::complete_event(events.back()->handle);
        }
        const auto prefix_end = submissions.begin() + static_cast<std::ptrdiff_t>(prefix_length);

        backend.query_count = 0;
        EXPECT_EQ(poll_and_complete(), SubmissionVector(submissions.begin(), prefix_end));
        EXPECT_LE(backend.query_count, prefix_length == 0 ? 1 : 6);

        for (const CompletionEventPtr& event : events) FakeBackend::complete_event(event->handle);
        EXPECT_EQ(poll_and_complete(), SubmissionVector(prefix_end, submissions.end()));
        EXPECT_TRUE(queue.is_empty());
    }
}

TEST_F(InFlightQueue, CompletesSharedLaunchWithOneQueryAndConsecutiveResults) {
    ManualItem first = dispatch_item("first");
    ManualItem second = dispatch_item("second");
    const CompletionEventPtr event = launch_submissions({first.submission, second.submission});
    constexpr std::array results{10, 20};
    std::memcpy(event->results, results.data(), sizeof results);
    FakeBackend::complete_event(event->handle);

    EXPECT_THAT(poll_and_complete(), ElementsAre(first.submission, second.submission));
    EXPECT_EQ(backend.query_count, 1);
    EXPECT_EQ(first.future.get(), 10);
    EXPECT_EQ(second.future.get(), 20);
}

TEST_F(InFlightQueue, WrittenResultCompletesOnlyOldestEntry) {
    const ManualItem older = dispatch_item("older");
    const ManualItem middle = dispatch_item("middle");
    const ManualItem newer = dispatch_item("newer");
    const CompletionEventPtr older_event = launch_submissions({older.submission});
    const CompletionEventPtr middle_event = launch_submissions({middle.submission});
    const CompletionEventPtr newer_event = launch_submissions({newer.submission});
    newer_event->enable_result_polling();
    newer_event->results[0] = std::byte{1};

    FakeBackend::complete_event(older_event->handle);
    EXPECT_THAT(poll_and_complete(), ElementsAre(older.submission));

    FakeBackend::complete_event(middle_event->handle);
    EXPECT_THAT(poll_and_complete(), ElementsAre(middle.submission, newer.submission));
}

TEST_F(InFlightQueue, FailsOneSubmissionForEachFailedQuery) {
    ManualItem first = dispatch_item("first");
    ManualItem second = dispatch_item("second");
    launch_submissions({first.submission});
    launch_submissions({second.submission});
    backend.is_context_lost = true;

    EXPECT_THAT(poll_and_complete(), ElementsAre(first.submission));
    EXPECT_THAT(poll_and_complete(), ElementsAre(second.submission));
    for (ManualItem* item : {&first, &second}) {
        EXPECT_THAT([&] { item->future.get(); },
                    throws_with_message<PTL::gpu::Error>("failed on device 0: context lost"));
    }
}

TEST_F(InFlightQueue, AppendsNothingIfRecordThrows) {
    const ManualItem item = dispatch_item("item");
    const auto throw_error = [] { throw PTL::gpu::Error("record failed"); };
    EXPECT_THROW(queue.append({item.submission}, nullptr, throw_error), PTL::gpu::Error);
    EXPECT_TRUE(queue.is_empty());
    run_item(item);
}

TEST_F(InFlightQueue, InlinePollLeavesEntryAtDeadlineOrIfNotAlone) {
    const ManualItem first = dispatch_item("first");
    const ManualItem second = dispatch_item("second");
    const CompletionEventPtr first_event = launch_submissions({first.submission});
    EXPECT_FALSE(queue.poll_until_complete(backend, *first.submission, PTL::os::Clock::now()));

    FakeBackend::complete_event(first_event->handle);
    EXPECT_FALSE(queue.poll_until_complete(backend, *second.submission, PTL::os::no_deadline));
    FakeBackend::complete_event(launch_submissions({second.submission})->handle);
    EXPECT_FALSE(queue.poll_until_complete(backend, *first.submission, PTL::os::no_deadline));

    EXPECT_THAT(poll_and_complete(), ElementsAre(first.submission, second.submission));
}

TEST_F(InFlightQueue, InlinePollExcludesPollerAndRemovesEntry) {
    const ManualItem item = dispatch_item("item");
    const CompletionEventPtr event = launch_submissions({item.submission});
    std::jthread waiter([&] {
        EXPECT_TRUE(queue.poll_until_complete(backend, *item.submission, PTL::os::no_deadline));
    });
    EXPECT_TRUE(wait_until([this] { return queue.is_polled_by_waiter(); }));

    FakeBackend::complete_event(event->handle);
    EXPECT_THAT(poll_and_complete(), IsEmpty());
    waiter.join();
    EXPECT_TRUE(queue.is_empty());
    EXPECT_TRUE(item.submission->complete_items());
}

}  // namespace
}  // namespace test
