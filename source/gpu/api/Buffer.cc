#include "PTL/gpu/Buffer.hh"

#include "gpu/api/ArgumentChecks.hh"
#include "gpu/backend/DeviceGuard.hh"
#include "gpu/runtime/GpuRuntime.hh"

#include <cstddef>
#include <format>

namespace PTL::detail {
namespace {

/// Allocates from `allocator`. While memory is short and retired allocations remain, it waits for
/// the pending submissions, oldest first, and retries after each. Returns null if no retired
/// allocation remains, or if a further wait could deadlock.
void* try_allocate_or_wait(SubmissionRegistry& registry, CachingAllocator& allocator,
                           std::size_t size_bytes) {
    if (void* const memory = allocator.try_allocate_cached(size_bytes)) return memory;
    bool has_retired_allocations = false;
    const auto reclaim_and_allocate = [&] {
        has_retired_allocations = registry.reclaim_allocations();
        return allocator.try_allocate(size_bytes);
    };
    void* memory = reclaim_and_allocate();
    while (!memory && has_retired_allocations) {
        const auto pending_submissions = registry.list_pending_submissions();
        if (pending_submissions.empty()) memory = reclaim_and_allocate();
        for (const SubmissionRegistry::PendingSubmission& pending : pending_submissions) {
            const bool is_complete = pending.submission->wait_if_unblocked(*pending.first_item);
            memory = reclaim_and_allocate();
            if (memory || !has_retired_allocations || !is_complete) return memory;
        }
    }
    return memory;
}

}  // namespace

UniqueAllocation allocate_device_memory(std::size_t element_count, std::size_t element_bytes) {
    const std::size_t size_bytes = compute_size_bytes("Buffer", element_count, element_bytes);
    const GpuRuntime::Access runtime;
    const int device = runtime->get_device_selector().get_or_bind_device();
    if (size_bytes == 0)
        return {nullptr, {.allocator = nullptr, .size_bytes = 0, .device = device}};
    try {
        DeviceAllocator& allocator = runtime->get_device_runtime(device).get_allocator();
        void* const memory =
            size_bytes <= allocator.get_capacity_bytes()
                ? try_allocate_or_wait(runtime->get_registry(), allocator, size_bytes)
                : nullptr;
        if (!memory) throw allocator.make_out_of_memory_error();
        return {memory, {.allocator = &allocator, .size_bytes = size_bytes, .device = device}};
    } catch (const gpu::Error& error) {
        throw gpu::Error(std::format("PTL: cannot allocate a Buffer of {} bytes on device {}: {}",
                                     size_bytes, device, error.what()));
    }
}

UniqueAllocation allocate_pinned_memory(std::size_t element_count, std::size_t element_bytes) {
    const std::size_t size_bytes = compute_size_bytes("PinnedBuffer", element_count, element_bytes);
    const GpuRuntime::Access runtime;
    if (size_bytes == 0) return {};
    try {
        // Pinned memory belongs to a context. Starting the device's runtime registers the exit
        // handler that stops all use of the memory before CUDA destroys that context.
        const int device = runtime->get_device_selector().get_or_bind_device();
        runtime->get_device_runtime(device);
        CachingAllocator& allocator = runtime->get_pinned_allocator();
        void* const memory = try_allocate_or_wait(runtime->get_registry(), allocator, size_bytes);
        if (!memory) throw gpu::Error("out of memory");
        return {memory, {.allocator = &allocator, .size_bytes = size_bytes, .device = device}};
    } catch (const gpu::Error& error) {
        throw gpu::Error(std::format("PTL: cannot allocate a PinnedBuffer of {} bytes: {}",
                                     size_bytes, error.what()));
    }
}

void AllocationDeleter::operator()(void* memory) const noexcept {
    // At exit and in a forked child this does nothing, and the memory is freed with the process.
    GpuRuntime::run_if_available([&](GpuRuntime& runtime) {
        runtime.get_reclaimer().retire_allocation(
            {.allocator = allocator, .memory = memory, .size_bytes = size_bytes});
        // A large block is reclaimed eagerly, so that CUDA can give it to other libraries.
        if (!allocator->is_small(size_bytes)) runtime.get_registry().reclaim_allocations();
    });
}

}  // namespace PTL::detail

void PTL::gpu::release_unused_memory() {
    const detail::GpuRuntime::Access runtime;
    runtime->get_registry().reclaim_allocations();
    for (int device = 0; device < runtime->get_backend().get_device_count(); ++device) {
        detail::DeviceRuntime* const device_runtime = runtime->find_device_runtime(device);
        if (!device_runtime) continue;
        // Freeing pinned memory on a thread without a device would create a context on device 0.
        const detail::DeviceGuard device_guard(runtime->get_backend(), device);
        runtime->get_pinned_allocator().trim();
        device_runtime->get_allocator().trim();
    }
}
