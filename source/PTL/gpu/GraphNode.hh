/// \file
/// Enables `PTL::Graph::add` for callables that take a `PTL::gpu::Context&`.
#pragma once

#include "PTL/detail/graph/NodeVTable.hh"
#include "PTL/gpu/Submit.hh"

namespace PTL::detail {

/// Captures `nodes` into a CUDA graph for the calling thread's device.
PTL_API std::unique_ptr<CapturedGraph> capture_on_device(
    const std::vector<CapturedGraph::CaptureNode>& nodes);

/// The type-erased operations of a graph node whose callable has the type `Fn`. They are defined
/// here so that only an application with GPU nodes has to link the GPU library.
template <class Fn>
struct GpuNode {
    static void enqueue(void* fn, gpu::Context& context) { (*static_cast<Fn*>(fn))(context); }

    static int take_launch_error() noexcept { return ptl_take_cuda_error(); }

    static FutureStatePtr launch(void* fn, std::string_view name, const After& dependencies) {
        return FutureAccess::take_state(
            gpu::submit(name, [fn](gpu::Context& context) { enqueue(fn, context); }, dependencies));
    }

    static constexpr CaptureVTable capture_vtable{enqueue, take_launch_error, capture_on_device};
};

}  // namespace PTL::detail
