#include "gpu/launch/Launcher.hh"

#include "PTL/detail/os/Assert.hh"
#include "gpu/Tuning.hh"
#include "gpu/backend/BackendAccessGuard.hh"
#include "gpu/backend/DeviceGuard.hh"
#include "gpu/launch/CompletionEventPool.hh"
#include "gpu/launch/CompletionPoller.hh"
#include "gpu/launch/StreamPool.hh"

#include <cstddef>
#include <exception>
#include <utility>

namespace PTL::detail {
namespace {

void record_launch_counters(StreamState& stream, const SubmissionVector& submissions) noexcept {
    ++stream.launch_count;
    std::size_t item_count = 0;
    for (const SubmissionPtr& submission : submissions) item_count += submission->get_item_count();
    stream.item_count += item_count;
    if (item_count > 1) stream.fused_item_count += item_count;
}

}  // namespace

void Launcher::launch(const SubmissionVector& submissions, StreamState& stream,
                      const CompletionEventVector& dependency_events, bool has_results,
                      FunctionRef<CompletionEvent&> enqueue_work) noexcept {
    PTL_ASSERT(!submissions.empty());
    ++stream.launching_thread_count;
    CompletionEventPtr event;
    try {
        const DeviceGuard device_guard(backend_, device_);
        event = event_pool_.acquire_event(&stream, has_results);
        for (const CompletionEventPtr& dependency : dependency_events) {
            if (dependency->stream_state != &stream)
                backend_.stream_wait_event(stream.handle, dependency->handle);
        }
        try {
            enqueue_work(*event);
        } catch (...) {
            // Part of the work may be on the stream, so the items still complete with the event.
            for (const SubmissionPtr& submission : submissions)
                submission->record_failure(std::current_exception());
        }

        record_launch_counters(stream, submissions);
        stream.in_flight_queue.append(submissions, event, [&] {
            backend_.record_event(event->handle, stream.handle);
            stream.newest_event.store(event.get());
            stream.in_flight_count += submissions.size();
        });
    } catch (...) {
        // No event was recorded. The items must not complete while their dependencies, or work that
        // was enqueued for them, can still access memory.
        for (const CompletionEventPtr& dependency : dependency_events)
            backend_.synchronize_ignoring_errors(dependency->handle);
        if (event) backend_.synchronize_ignoring_errors(stream.handle);
        --stream.launching_thread_count;
        for (const SubmissionPtr& submission : submissions)
            submission->fail_without_launch(std::current_exception());
        return;
    }
    --stream.launching_thread_count;
    poller_.notify();
    for (const SubmissionPtr& submission : submissions) submission->mark_launched();
}

void Launcher::poll_completion_inline(Submission& submission) noexcept {
    StreamState* busy_stream = nullptr;
    for (StreamState& stream : stream_pool_.get_streams()) {
        if (stream.in_flight_count.load() == 0) continue;
        if (busy_stream) return;
        busy_stream = &stream;
    }
    if (!busy_stream) return;
    try {
        const BackendAccessGuard access_guard;
        {
            const DeviceGuard device_guard(backend_, device_);
            const os::TimePoint deadline = os::Clock::now() + gpu_tuning::max_inline_poll_duration;
            if (!busy_stream->in_flight_queue.poll_until_complete(backend_, submission, deadline))
                return;
            --busy_stream->in_flight_count;
        }
        submission.complete_items();
        poller_.notify();  // The poller may now be able to reclaim retired buffers.
    } catch (const std::exception&) {
        return;  // The submission is still in its queue, so the poller completes it.
    }
}

}  // namespace PTL::detail
