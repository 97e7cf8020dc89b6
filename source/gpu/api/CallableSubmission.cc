#include "gpu/api/CallableSubmission.hh"

#include "PTL/ProfileRange.hh"
#include "PTL/gpu/Device.hh"
#include "gpu/api/LaunchContext.hh"
#include "gpu/launch/InFlightLimiter.hh"
#include "gpu/runtime/GpuRuntime.hh"

#include <exception>
#include <string_view>
#include <thread>
#include <utility>

namespace PTL::detail {
namespace {

/// A submission of one `CallableWorkItem`. Its launch runs the application's code, so it happens on
/// the submitting thread or in a pool task, and never inline in the completion of a dependency.
class CallableSubmission final : public Submission {
public:
    CallableSubmission(DeviceRuntime& device_runtime, const SubmitRequest& request)
        : Submission(device_runtime.get_launcher(), request.name, /*result_bytes=*/0,
                     request.is_blocking ? LaunchPolicy::pool_only : LaunchPolicy::caller_or_pool,
                     SubmissionDependencies(request.dependencies,
                                            /*can_wait_on_device=*/!request.is_blocking)),
          device_runtime_(device_runtime) {}

    using Submission::add_item;

private:
    bool is_blocking() const noexcept { return get_launch_policy() == LaunchPolicy::pool_only; }

    void start_launch() noexcept override {
        try {
            const BackendAccessGuard access_guard;
            const CompletionEventVector dependency_events = collect_dependency_events();
            StreamState& stream = select_stream(dependency_events);
            const auto enqueue_work = [&](const CompletionEvent& /*event*/) {
                if (!has_failed()) invoke_callable(stream);
                // The permit is acquired last, because the callable may wait for another producer.
                permit_count_ = 1;
                InFlightLimiter::get_instance().force_acquire(permit_count_);
            };
            get_launcher().launch({shared_from_this()}, stream, dependency_events,
                                  /*has_results=*/false, enqueue_work);
        } catch (...) {
            fail_without_launch(std::current_exception());
        }
    }

    StreamState& select_stream(const CompletionEventVector& dependency_events) const noexcept {
        StreamPool& stream_pool = device_runtime_.get_stream_pool();
        if (is_blocking()) return stream_pool.select_copy_stream();
        // If an enclosing callable has locked the resources of a stream, this one uses that stream.
        // Locking the resources of a second stream could deadlock with another thread.
        StreamState* const locked_stream = LaunchContext::find_locked_stream(device_runtime_);
        return locked_stream ? *locked_stream : stream_pool.select_kernel_stream(dependency_events);
    }

    void invoke_callable(StreamState& stream) {
        // A profiler attributes a kernel to the range that is open on the thread that launches it.
        const ProfileRange range(get_name());
        auto& work_item = static_cast<CallableWorkItem&>(*find_gpu_work_item(get_first_item()));
        // Both stores are relaxed: this thread sees its own, and for other threads they are a hint.
        if (!is_blocking())
            callable_thread_.store(std::this_thread::get_id(), std::memory_order_relaxed);
        try {
            LaunchContext context(device_runtime_, stream, work_item);
            work_item.enqueue(context);
            device_runtime_.get_backend().check_status(context.collect_launch_error());
        } catch (...) {
            record_failure(std::current_exception());
        }
        callable_thread_.store({}, std::memory_order_relaxed);
    }

    DeviceRuntime& device_runtime_;
};

}  // namespace

void submit_work(FutureState& state, std::string_view name, FutureStateVector dependencies) {
    submit_callable_item(
        state,
        {.name = name, .device = gpu::this_device(), .dependencies = std::move(dependencies)});
}

void submit_callable_item(FutureState& state, const SubmitRequest& request) {
    const GpuRuntime::Access runtime;
    InFlightLimiter::get_instance().wait_for_capacity();
    const auto submission = make_submission<CallableSubmission>(
        runtime->get_device_runtime_for_item(request.name, request.device), request);
    submission->add_item(state, request.dependencies);
    submission->dispatch();
}

FutureStatePtr submit_default_stream_barrier(std::string_view name, int device) {
    return FutureAccess::take_state(submit_callable(
        {.name = name, .device = device, .dependencies = {}}, [](gpu::Context& /*context*/) {}));
}

}  // namespace PTL::detail
