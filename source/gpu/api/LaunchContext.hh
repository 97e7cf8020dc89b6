#pragma once

#include "PTL/gpu/Submit.hh"
#include "gpu/runtime/DeviceRuntime.hh"

#include <cstddef>
#include <mutex>
#include <typeinfo>
#include <vector>

namespace PTL::detail {

/// The `gpu::Context` of a callable that is running on the calling thread. A callable may submit
/// other items, so the contexts of a thread form a stack. Only that thread uses them.
class LaunchContext final : public gpu::Context {
public:
    /// Clears the thread's last CUDA error, after saving it in the enclosing context.
    LaunchContext(DeviceRuntime& device_runtime, StreamState& stream_state,
                  CallableWorkItem& work_item) noexcept;
    /// Frees the scratch memory in stream order, and unlocks the stream's resources.
    ~LaunchContext();

    LaunchContext(const LaunchContext&) = delete;
    LaunchContext& operator=(const LaunchContext&) = delete;

    /// Returns the stream of `device_runtime` whose `resource_mutex` the calling thread holds, or
    /// null if there is none.
    static StreamState* find_locked_stream(const DeviceRuntime& device_runtime) noexcept;

    /// Moves the thread's last CUDA error to the innermost context, if there is one. CUDA stores
    /// one last error for each thread, so call this before clearing it.
    static void save_outer_launch_error() noexcept;

    /// Clears the thread's last CUDA error, and returns the first `cudaError_t` that the callable
    /// has caused so far, or 0.
    int collect_launch_error() noexcept;

private:
    void* allocate_scratch(std::size_t element_count, std::size_t element_bytes) override;
    void* get_or_create_resource(const std::type_info& type,
                                 StreamResources::Factory create) override;

    DeviceRuntime& device_runtime_;
    StreamState& stream_state_;
    CallableWorkItem& work_item_;
    LaunchContext* const outer_context_;
    std::unique_lock<std::recursive_mutex> resource_lock_;
    std::vector<void*> scratch_allocations_;
    int first_launch_error_ = 0;
};

}  // namespace PTL::detail
