/// \file
/// Submits a callable that launches arbitrary CUDA work.
#pragma once

#include "PTL/detail/gpu/GpuWorkItem.hh"
#include "PTL/detail/gpu/LastError.h"
#include "PTL/gpu/Context.hh"

#include <optional>
#include <string_view>

namespace PTL::detail {

/// A work item whose GPU work is launched by a host callable.
class PTL_API CallableWorkItem : public GpuWorkItem {
public:
    /// Invokes the callable, which enqueues its work on `context.stream()`. Called at most once.
    virtual void enqueue(gpu::Context& context) = 0;

    /// Returns and clears the calling thread's last `cudaError_t`, in the copy of the CUDA runtime
    /// that the callable uses.
    virtual int take_launch_error() noexcept = 0;

protected:
    ~CallableWorkItem() = default;
};

/// Submits the `CallableWorkItem` of `state` to the calling thread's device.
PTL_API void submit_work(FutureState& state, std::string_view name, FutureStateVector dependencies);

template <class Fn>
using SubmitResult = std::decay_t<std::invoke_result_t<Fn&, gpu::Context&>>;

/// The future state of `gpu::submit`. It stores the callable's result at launch, but becomes ready
/// and destroys the callable only when the GPU work is complete.
template <class Fn>
class SubmitState final : public GpuFutureState<SubmitResult<Fn>, CallableWorkItem> {
public:
    template <class Arg>
    SubmitState(std::in_place_t tag, Arg&& fn) : fn_(tag, std::forward<Arg>(fn)) {}

    void enqueue(gpu::Context& context) override {
        const auto invoke = [&]() -> decltype(auto) { return invoke_for_value(*fn_, context); };
        if (const std::exception_ptr exception = this->store_result(invoke))
            std::rethrow_exception(exception);
    }

    int take_launch_error() noexcept override { return ptl_take_cuda_error(); }

    void complete_item(const void* /*result*/) noexcept override { fn_.reset(); }

private:
    std::optional<Fn> fn_;
};

}  // namespace PTL::detail

namespace PTL::gpu {

/// Submits a work item to the calling thread's device. The item calls `fn(context)`, which launches
/// work on `context.stream()`. The returned future holds the result of `fn`, and becomes ready when
/// that work is complete. `fn` lives until then. `name` identifies the item in error messages and
/// profiles.
///
/// `after` lists the item's dependencies: futures, vectors of futures, or `PTL::After` objects.
/// They are not consumed. If one is pending, `fn` may be called later and on a pool worker, so it
/// should capture by value.
///
/// The future fails with an `Error` if a dependency fails, if `fn` throws, or if CUDA rejects a
/// launch. The call itself throws `Error` if there is no device.
///
/// \code
/// auto scaled = PTL::gpu::submit("scale", [=](PTL::gpu::Context& context) {
///     scale<<<block_count, 256, 0, context.stream()>>>(data, count);
/// }, uploaded);
/// \endcode
template <class Fn, class... Dependencies>
auto submit(std::string_view name, Fn&& fn, const Dependencies&... after) {
    using State = detail::SubmitState<std::decay_t<Fn>>;
    using Result = detail::SubmitResult<std::decay_t<Fn>>;
    auto state = detail::make_state<State>(std::in_place, std::forward<Fn>(fn));
    detail::submit_work(*state, name, detail::list_dependencies(after...));
    return detail::FutureAccess::make_future<Result>(std::move(state));
}

}  // namespace PTL::gpu
