// Captures the GPU nodes of a repeatable graph as a CUDA graph, and launches that as one work item.

#include "PTL/gpu/Buffer.hh"
#include "PTL/gpu/GraphNode.hh"
#include "gpu/api/ArgumentChecks.hh"
#include "gpu/api/CallableSubmission.hh"
#include "gpu/api/LaunchContext.hh"
#include "gpu/launch/WorkItemError.hh"
#include "gpu/runtime/GpuRuntime.hh"

#include <algorithm>
#include <cstddef>
#include <exception>
#include <map>
#include <memory>
#include <string_view>
#include <typeindex>
#include <typeinfo>
#include <utility>
#include <vector>

namespace PTL::detail {
namespace {

using CaptureNode = CapturedGraph::CaptureNode;

/// The `gpu::Context` of the callables during a capture. One stream captures them all. Before each
/// callable, the stream's capture dependencies are set to the work of that node's predecessors, so
/// the CUDA graph has the edges of the PTL graph. Only the capturing thread uses the context.
class CaptureContext final : public gpu::Context {
public:
    /// Scratch memory is added to `scratch_allocations`, which must outlive the CUDA graph.
    CaptureContext(DeviceRuntime& device_runtime, CaptureStream& capture_stream,
                   std::vector<UniqueAllocation>& scratch_allocations) noexcept
        : Context(device_runtime.get_device(), capture_stream.handle),
          backend_(device_runtime.get_backend()),
          resources_(capture_stream.resources),
          scratch_allocations_(scratch_allocations) {}

    /// `nodes` must be in topological order.
    GraphExecHandle capture_graph(const std::vector<CaptureNode>& nodes) {
        LaunchContext::save_outer_launch_error();
        backend_.begin_capture(stream());
        for (const CaptureNode& node : nodes) {
            try {
                capture_node(node);
            } catch (...) {
                backend_.discard_capture(stream());
                std::rethrow_exception(
                    make_work_item_error(node.name, device(), std::current_exception()));
            }
        }
        return backend_.end_capture(stream());
    }

private:
    void capture_node(const CaptureNode& node) {
        CapturedNodes dependencies;
        for (const std::size_t index : node.predecessor_indices) {
            PTL_ASSERT(index < node_sinks_.size());
            dependencies.insert(dependencies.end(), node_sinks_[index].begin(),
                                node_sinks_[index].end());
        }
        set_dependencies(std::move(dependencies));
        node.vtable->take_launch_error();  // Discards an error from before the callable.
        node.vtable->enqueue(node.callable, *this);
        backend_.check_status(node.vtable->take_launch_error());
        node_sinks_.push_back(backend_.get_capture_dependencies(stream()));
    }

    void set_dependencies(CapturedNodes dependencies) {
        std::ranges::sort(dependencies);
        dependencies.erase(std::ranges::unique(dependencies).begin(), dependencies.end());
        backend_.set_capture_dependencies(stream(), std::move(dependencies));
    }

    void* allocate_scratch(std::size_t element_count, std::size_t element_bytes) override {
        // This check comes first, so that an overflow is reported for "scratch", not for "Buffer".
        compute_size_bytes("scratch", element_count, element_bytes);
        return scratch_allocations_
            .emplace_back(allocate_device_memory(element_count, element_bytes))
            .get();
    }

    /// Adds an edge from the previous node that used the resource. On an ordinary stream, stream
    /// order serializes the users of a resource; in a graph they could run concurrently.
    void* get_or_create_resource(const std::type_info& type,
                                 StreamResources::Factory create) override {
        const std::size_t node_index = node_sinks_.size();
        std::size_t& last_user_index =
            last_user_indices_.try_emplace(type, node_index).first->second;
        if (last_user_index != node_index) {
            CapturedNodes dependencies = backend_.get_capture_dependencies(stream());
            const CapturedNodes& sinks = node_sinks_[last_user_index];
            dependencies.insert(dependencies.end(), sinks.begin(), sinks.end());
            set_dependencies(std::move(dependencies));
            last_user_index = node_index;
        }
        return resources_.get_or_create(type, create, stream());
    }

    Backend& backend_;
    StreamResources& resources_;
    std::vector<UniqueAllocation>& scratch_allocations_;
    /// For each `CaptureNode` so far, the CUDA nodes that its successors must depend on.
    std::vector<CapturedNodes> node_sinks_;
    /// For each type of resource, the index of the last `CaptureNode` that used it.
    std::map<std::type_index, std::size_t> last_user_indices_;
};

/// An executable CUDA graph, with the resources and the scratch memory that its kernels use. Any
/// thread may call `replay`.
class DeviceGraphExec final : public CapturedGraph {
public:
    DeviceGraphExec(DeviceRuntime& device_runtime, const std::vector<CaptureNode>& nodes)
        : backend_(device_runtime.get_backend()),
          device_(device_runtime.get_device()),
          capture_stream_(device_runtime.get_stream_pool().acquire_capture_stream()),
          graph_(CaptureContext(device_runtime, *capture_stream_, scratch_allocations_)
                     .capture_graph(nodes)) {}

    ~DeviceGraphExec() override {
        BackendAccessGuard::run_if_available([this] { backend_.destroy_graph(graph_); });
    }

    DeviceGraphExec(const DeviceGraphExec&) = delete;
    DeviceGraphExec& operator=(const DeviceGraphExec&) = delete;

    FutureStatePtr replay(std::string_view name, const After& dependencies) override {
        return FutureAccess::take_state(submit_callable(
            {.name = name, .device = device_, .dependencies = list_dependencies(dependencies)},
            [this](gpu::Context& context) {
                const LockGuard lock(launch_mutex_);
                backend_.launch_graph(graph_, context.stream());
            }));
    }

private:
    Backend& backend_;
    const int device_;
    const std::shared_ptr<CaptureStream> capture_stream_;
    std::vector<UniqueAllocation> scratch_allocations_;
    GraphExecHandle graph_;
    /// Serializes `launch_graph`. CUDA orders the runs of one graph, but the call is not
    /// thread-safe.
    Mutex launch_mutex_;
};

}  // namespace

std::unique_ptr<CapturedGraph> capture_on_device(
    const std::vector<CapturedGraph::CaptureNode>& nodes) {
    PTL_ASSERT(!nodes.empty());
    const GpuRuntime::Access runtime;
    const int device = runtime->get_device_selector().get_or_bind_device();
    return std::make_unique<DeviceGraphExec>(
        runtime->get_device_runtime_for_item(nodes.front().name, device), nodes);
}

}  // namespace PTL::detail
