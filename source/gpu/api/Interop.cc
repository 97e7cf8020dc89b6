#include "PTL/gpu/Interop.hh"

#include "gpu/runtime/GpuRuntime.hh"

#include <exception>
#include <utility>

namespace PTL::detail {
namespace {

/// A submission that launches nothing, and completes with work that the application has enqueued:
/// with `event` if that is not null, and otherwise with the current tail of `stream`.
class ExternalEventSubmission final : public Submission {
public:
    ExternalEventSubmission(DeviceRuntime& device_runtime, const char* name, StreamHandle stream,
                            EventHandle event)
        : Submission(device_runtime.get_launcher(), name, /*result_bytes=*/0,
                     LaunchPolicy::caller_or_pool, /*dependencies=*/{}),
          device_runtime_(device_runtime),
          stream_(stream),
          external_event_(event) {}

    using Submission::add_item;

private:
    /// There are no dependencies, so this runs inside `dispatch`, under the caller's access guard.
    void start_launch() noexcept override {
        Backend& backend = device_runtime_.get_backend();
        try {
            const CompletionEventPtr event = device_runtime_.get_event_pool().acquire_event(
                /*stream_state=*/nullptr, /*has_results=*/false);
            if (external_event_) {
                wait_stream_ = &device_runtime_.get_stream_pool().select_event_wait_stream();
                ++wait_stream_->in_flight_count;
                stream_ = wait_stream_->handle;
            }
            device_runtime_.get_poller().watch_external_stream(
                backend.get_stream_id(stream_), shared_from_this(), event, [&] {
                    if (external_event_) backend.stream_wait_event(stream_, external_event_);
                    backend.record_event(event->handle, stream_);
                });
            mark_launched();
        } catch (...) {
            fail_without_launch(std::current_exception());
        }
    }

    void on_complete() noexcept override {
        if (wait_stream_) --wait_stream_->in_flight_count;
    }

    DeviceRuntime& device_runtime_;
    StreamHandle stream_;
    EventHandle external_event_;
    EventWaitStream* wait_stream_ = nullptr;
};

Future<void> submit_external_event(const char* name, StreamHandle stream, EventHandle event) {
    const GpuRuntime::Access runtime;
    DeviceRuntime& device_runtime = runtime->get_device_runtime_for_item(
        name, runtime->get_device_selector().get_or_bind_device());
    auto state = make_state<GpuResultState<void>>();
    const auto submission =
        make_submission<ExternalEventSubmission>(device_runtime, name, stream, event);
    submission->add_item(*state, {});
    submission->dispatch();
    return FutureAccess::make_future<void>(std::move(state));
}

}  // namespace
}  // namespace PTL::detail

namespace PTL::gpu {

Future<void> from_stream(cudaStream_t stream) {
    return detail::submit_external_event("from_stream", stream, nullptr);
}

Future<void> from_event(cudaEvent_t event) {
    if (!event)
        throw Error("PTL: from_event was given a null event; pass one from cudaEventCreate");
    return detail::submit_external_event("from_event", nullptr, event);
}

}  // namespace PTL::gpu
