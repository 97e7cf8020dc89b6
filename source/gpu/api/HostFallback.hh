// The path of a `sum` or `copy` that accesses no device memory.
#pragma once

#include "PTL/ProfileRange.hh"
#include "PTL/detail/scheduler/DefaultScheduler.hh"
#include "gpu/api/CallableSubmission.hh"
#include "gpu/backend/Backend.hh"
#include "gpu/launch/DependencyResolver.hh"
#include "gpu/launch/WorkItemError.hh"

#include <exception>
#include <initializer_list>
#include <optional>
#include <utility>

namespace PTL::detail {

/// Runs `fn()` as a pool task after `dependencies`, and returns its future, which fails as that of
/// a work item called `name` would. `operands` describes the host memory that `fn` accesses. Unless
/// some of it is pinned, this needs no device.
template <class Fn>
auto submit_host_item(const char* name, std::initializer_list<PointerAttributes> operands,
                      FutureStateVector dependencies, Fn fn) {
    std::optional<int> device;
    for (const PointerAttributes& operand : operands) {
        if (operand.memory_type != MemoryType::pinned) continue;
        // Work on the default stream may still be writing the pinned memory.
        dependencies.push_back(submit_default_stream_barrier(name, operand.device));
        device = operand.device;
    }
    if (device) {
        // As a pending submission, the item defers the reuse of a destroyed `PinnedBuffer`.
        return submit_callable({.name = name,
                                .device = *device,
                                .dependencies = std::move(dependencies),
                                .is_blocking = true},
                               [fn](gpu::Context& /*context*/) { return fn(); });
    }

    auto state = make_task_state([name, dependencies, fn] {
        const ProfileRange range(name);
        try {
            for (const FutureStatePtr& dependency : dependencies)
                throw_if_dependency_failed(*dependency);
            return fn();
        } catch (...) {
            std::rethrow_exception(
                make_work_item_error(name, std::nullopt, std::current_exception()));
        }
    });
    state->schedule_task_after(get_current_scheduler(), std::move(dependencies));
    return make_task_future(std::move(state));
}

}  // namespace PTL::detail
