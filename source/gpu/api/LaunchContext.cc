#include "gpu/api/LaunchContext.hh"

#include "gpu/api/ArgumentChecks.hh"

#include <format>

namespace PTL::detail {
namespace {

thread_local LaunchContext* innermost_context = nullptr;

}  // namespace

LaunchContext::LaunchContext(DeviceRuntime& device_runtime, StreamState& stream_state,
                             CallableWorkItem& work_item) noexcept
    : Context(device_runtime.get_device(), stream_state.handle),
      device_runtime_(device_runtime),
      stream_state_(stream_state),
      work_item_(work_item),
      outer_context_(innermost_context),
      resource_lock_(stream_state.resource_mutex, std::defer_lock) {
    save_outer_launch_error();
    work_item.take_launch_error();
    innermost_context = this;
}

LaunchContext::~LaunchContext() {
    PTL_ASSERT(innermost_context == this);
    for (void* memory : scratch_allocations_)
        device_runtime_.get_backend().free_async(memory, stream());
    innermost_context = outer_context_;
}

StreamState* LaunchContext::find_locked_stream(const DeviceRuntime& device_runtime) noexcept {
    for (const LaunchContext* context = innermost_context; context;
         context = context->outer_context_) {
        if (&context->device_runtime_ == &device_runtime && context->resource_lock_.owns_lock())
            return &context->stream_state_;
    }
    return nullptr;
}

void LaunchContext::save_outer_launch_error() noexcept {
    if (innermost_context) innermost_context->collect_launch_error();
}

int LaunchContext::collect_launch_error() noexcept {
    const int last_error = work_item_.take_launch_error();
    if (first_launch_error_ == 0) first_launch_error_ = last_error;
    return first_launch_error_;
}

void* LaunchContext::allocate_scratch(std::size_t element_count, std::size_t element_bytes) {
    const std::size_t size_bytes = compute_size_bytes("scratch", element_count, element_bytes);
    if (size_bytes == 0) return nullptr;
    // Reserve first, so that storing the pointer cannot throw and leak the memory.
    scratch_allocations_.reserve(scratch_allocations_.size() + 1);
    DeviceAllocator& allocator = device_runtime_.get_allocator();
    void* memory = allocator.try_allocate_on_stream(stream(), size_bytes);
    if (!memory) {
        device_runtime_.get_launcher().get_registry().reclaim_allocations();
        allocator.trim();
        memory = allocator.try_allocate_on_stream(stream(), size_bytes);
    }
    if (!memory) {
        throw gpu::Error(std::format("cannot allocate {} bytes of scratch: {}", size_bytes,
                                     allocator.make_out_of_memory_error().what()));
    }
    return scratch_allocations_.emplace_back(memory);
}

void* LaunchContext::get_or_create_resource(const std::type_info& type,
                                            StreamResources::Factory create) {
    if (!resource_lock_.owns_lock()) resource_lock_.lock();
    return stream_state_.resources.get_or_create(type, create, stream());
}

}  // namespace PTL::detail
