// The type-erased operations on a graph node's callable.
#pragma once

#include "PTL/After.hh"

#include <cstddef>
#include <memory>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

namespace PTL::gpu {
class Context;
}

namespace PTL::detail {

struct CaptureVTable;

/// Constructs a node's callable in the uninitialized `storage`, from `source`.
using CallableConstructor = void (*)(void* storage, void* source);

/// The operations on one type of callable. A CPU node has `run` and a GPU node has `launch`; the
/// other is null. A node that runs an ordinary subgraph has neither.
struct NodeVTable {
    /// Calls `callable`. Returns the future that it returned, or null if it returns no future.
    FutureStatePtr (*run)(void* callable);
    /// Submits the GPU work of `callable` after `dependencies`, without waiting for them. Returns
    /// the future of that work.
    FutureStatePtr (*launch)(void* callable, std::string_view name, const After& dependencies);
    /// Null unless the callable can be a node of a repeatable graph.
    const CaptureVTable* capture_vtable;

    std::size_t size_bytes;
    std::size_t alignment;
    void (*destroy)(void* callable) noexcept;  ///< Null if the callable is trivially destructible.
};

/// The captured GPU work of a repeatable graph. The GPU module implements it with a CUDA graph.
class PTL_API CapturedGraph {
public:
    /// One node to capture, in a list that is in topological order.
    struct CaptureNode {
        std::string name;
        void* callable;
        const CaptureVTable* vtable;
        std::vector<std::size_t> predecessor_indices;  ///< Indices of earlier nodes in the list.
    };

    virtual ~CapturedGraph() = default;

    /// Launches the captured work after `dependencies`, and returns its future.
    virtual FutureStatePtr replay(std::string_view name, const After& dependencies) = 0;
};

/// The operations that capture a callable. The core library does not link the GPU module, and
/// reaches it through these pointers.
struct CaptureVTable {
    /// Calls `callable`, which enqueues its work on the stream of `context`.
    void (*enqueue)(void* callable, gpu::Context& context);
    /// Returns and clears the last error of the CUDA runtime that the callable was linked with.
    int (*take_launch_error)() noexcept;
    /// Captures `nodes` on the calling thread's device.
    std::unique_ptr<CapturedGraph> (*capture)(const std::vector<CapturedGraph::CaptureNode>& nodes);
};

/// The operations on a callable that takes a `gpu::Context&`. <PTL/gpu.hh> defines this template.
template <class Fn>
struct GpuNode;

/// Selects the node's type from the parameters that `Fn` accepts.
template <class Fn>
constexpr NodeVTable make_node_vtable() noexcept {
    NodeVTable vtable{nullptr, nullptr, nullptr, sizeof(Fn), alignof(Fn), nullptr};
    if constexpr (!std::is_trivially_destructible_v<Fn>)
        vtable.destroy = [](void* fn) noexcept { static_cast<Fn*>(fn)->~Fn(); };

    if constexpr (std::is_invocable_v<Fn&>) {
        vtable.run = [](void* fn) -> FutureStatePtr {
            if constexpr (TaskResult<Fn>::is_future) {
                return FutureAccess::take_state((*static_cast<Fn*>(fn))());
            } else {
                static_cast<void>((*static_cast<Fn*>(fn))());
                return {};
            }
        };
    } else if constexpr (std::is_invocable_v<Fn&, gpu::Context&>) {
        vtable.launch = GpuNode<Fn>::launch;
        vtable.capture_vtable = &GpuNode<Fn>::capture_vtable;
    } else {
        static_assert(std::is_invocable_v<Fn&, const After&>,
                      "the callable of a Graph node must take no parameter, a gpu::Context& or a "
                      "const PTL::After&");
        vtable.launch = [](void* fn, std::string_view /*name*/,
                           const After& dependencies) -> FutureStatePtr {
            return FutureAccess::take_state((*static_cast<Fn*>(fn))(dependencies));
        };
    }
    return vtable;
}

template <class Fn>
inline constexpr NodeVTable node_vtable = make_node_vtable<Fn>();

}  // namespace PTL::detail
