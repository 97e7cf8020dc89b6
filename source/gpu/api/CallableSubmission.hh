// The submission of work items that a callable enqueues. Each has a launch of its own.
#pragma once

#include "PTL/gpu/Submit.hh"

#include <string_view>
#include <utility>

namespace PTL::detail {

struct SubmitRequest {
    std::string_view name;
    int device;
    FutureStateVector dependencies;
    /// Whether the callable does the work itself, and so blocks its thread. It then runs as a pool
    /// task, on a copy stream, after all of `dependencies` have completed.
    bool is_blocking = false;
};

/// Submits the `CallableWorkItem` of `state`. It blocks while the in-flight limit is reached. If
/// this throws, the item has not been submitted. Otherwise its future will complete.
void submit_callable_item(FutureState& state, const SubmitRequest& request);

/// Submits `fn(context)` as `gpu::submit` does, with the options in `request`.
template <class Fn>
Future<SubmitResult<Fn>> submit_callable(const SubmitRequest& request, Fn fn) {
    auto state = make_state<SubmitState<Fn>>(std::in_place, std::move(fn));
    submit_callable_item(*state, request);
    return FutureAccess::make_future<SubmitResult<Fn>>(std::move(state));
}

/// Submits an empty item. Like every item, it completes only after the work that has been enqueued
/// so far on the legacy default stream of `device`.
FutureStatePtr submit_default_stream_barrier(std::string_view name, int device);

}  // namespace PTL::detail
