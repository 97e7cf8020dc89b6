#include "support/FirstException.hh"

#include "tests/harness/Expectations.hh"
#include "tests/harness/FailureRecorder.hh"
#include "tests/harness/Threads.hh"

#include <stdexcept>
#include <string>

namespace test {
namespace {

using PTL::detail::CancellationRule;
using PTL::detail::FirstException;

std::exception_ptr create_error(const std::string& message) {
    return std::make_exception_ptr(std::runtime_error(message));
}

std::exception_ptr create_cancellation() {
    return std::make_exception_ptr(PTL::Cancelled());
}

TEST(FirstException, StoresFirstAndReturnsLaterExceptions) {
    FirstException stored;
    const std::exception_ptr first = create_error("first");
    const std::exception_ptr second = create_error("second");
    EXPECT_EQ(stored.get(), nullptr);
    EXPECT_EQ(stored.record(first), nullptr);
    EXPECT_EQ(stored.record(second), second);
    EXPECT_EQ(stored.get(), first);
    EXPECT_EQ(stored.take(), first);
    EXPECT_EQ(stored.take(), nullptr);
}

TEST(FirstException, RethrowsOnlyOnce) {
    FirstException stored;
    stored.record_or_report(create_error("first"), "a test");
    EXPECT_THAT([&] { stored.rethrow_if_set(); }, throws_with_message<std::runtime_error>("first"));
    EXPECT_NO_THROW(stored.rethrow_if_set());
}

TEST(FirstException, TreatsCancellationAsErrorByDefault) {
    FirstException stored;
    const std::exception_ptr cancellation = create_cancellation();
    const std::exception_ptr error = create_error("error");
    EXPECT_EQ(stored.record(cancellation), nullptr);
    EXPECT_EQ(stored.record(error), error);
    EXPECT_EQ(stored.record(cancellation), cancellation);
    EXPECT_EQ(stored.get(), cancellation);
}

TEST(FirstException, ReplacesAndNeverReportsCancellationIfErrorsArePreferred) {
    const FailureRecorder recorder;
    FirstException stored;
    const auto record = [&](const std::exception_ptr& exception) {
        stored.record_or_report(exception, "a test", CancellationRule::prefer_errors);
    };
    record(create_cancellation());
    EXPECT_TRUE(PTL::detail::is_cancellation(stored.get()));

    const std::exception_ptr first = create_error("first");
    record(first);
    record(create_cancellation());
    record(create_error("second"));
    EXPECT_EQ(stored.get(), first);
    EXPECT_THAT(recorder.get_messages(), ElementsAre("a test: second"));
}

TEST(FirstException, StoresOrReportsEachConcurrentExceptionOnce) {
    const FailureRecorder recorder;
    FirstException stored;
    run_on_threads(3, [&](int thread_index) {
        stored.record_or_report(create_error(std::to_string(thread_index)), "thread");
    });
    PTL::detail::report_failure("thread", stored.take());
    EXPECT_THAT(recorder.get_messages(),
                testing::UnorderedElementsAre("thread: 0", "thread: 1", "thread: 2"));
}

}  // namespace
}  // namespace test
