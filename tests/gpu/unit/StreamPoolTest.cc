#include "gpu/launch/StreamPool.hh"

#include "tests/gpu/unit/FakeBackend.hh"
#include "tests/harness/Harness.hh"

#include <cstddef>
#include <memory>

namespace test {
namespace {

using PTL::detail::CompletionEvent;
using PTL::detail::StreamState;

/// Selection reads only the counters, so the streams need not be created.
class StreamPool : public testing::Test {
protected:
    StreamPool() {
        for (StreamState& stream : pool.get_streams()) stream.in_flight_count = 10;
    }

    StreamState& get_stream(std::size_t index) { return pool.get_streams()[index]; }

    FakeBackend backend;
    PTL::detail::StreamPool pool{backend};
};

TEST_F(StreamPool, SelectsLeastLoadedKernelStreamThatIsNotStalled) {
    get_stream(3).in_flight_count = 1;
    get_stream(5).in_flight_count = 2;
    EXPECT_EQ(&pool.select_kernel_stream({}), &get_stream(3));
    get_stream(3).is_stalled = true;
    EXPECT_EQ(&pool.select_kernel_stream({}), &get_stream(5));
}

TEST_F(StreamPool, SelectsStreamOfDependencyOnlyWhileThatIsLast) {
    get_stream(0).in_flight_count = 0;
    const auto event = std::make_shared<CompletionEvent>();
    event->stream_state = &get_stream(7);
    EXPECT_EQ(&pool.select_kernel_stream({event}), &get_stream(0));
    get_stream(7).newest_event = event.get();
    EXPECT_EQ(&pool.select_kernel_stream({event}), &get_stream(7));
    get_stream(7).launching_thread_count = 1;
    EXPECT_EQ(&pool.select_kernel_stream({event}), &get_stream(0));
}

TEST_F(StreamPool, KeepsThreadOnOneStreamWhileLaunchesAreContended) {
    for (StreamState& stream : pool.get_kernel_streams()) stream.launching_thread_count = 1;
    pool.select_kernel_stream({});  // Detects the contention.
    StreamState& thread_stream = pool.select_kernel_stream({});
    thread_stream.in_flight_count = 100;
    EXPECT_EQ(&pool.select_kernel_stream({}), &thread_stream);
    pool.clear_launch_contention();
    EXPECT_NE(&pool.select_kernel_stream({}), &thread_stream);
}

TEST_F(StreamPool, SeparatesCopyStreamsFromKernelStreams) {
    StreamState& copy_stream = pool.get_streams().back();
    copy_stream.in_flight_count = 1;
    EXPECT_NE(&pool.select_kernel_stream({}), &copy_stream);
    get_stream(0).in_flight_count = 0;
    EXPECT_EQ(&pool.select_copy_stream(), &copy_stream);
}

}  // namespace
}  // namespace test
