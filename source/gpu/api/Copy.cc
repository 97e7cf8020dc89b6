#include "PTL/gpu/Copy.hh"

#include "gpu/api/ArgumentChecks.hh"
#include "gpu/api/HostFallback.hh"
#include "gpu/runtime/GpuRuntime.hh"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <format>
#include <utility>

namespace PTL::detail {
namespace {

/// A small download to pageable memory that blocks no thread. The device copies to a bounce buffer,
/// and the thread that completes the item copies from there to the destination.
class BounceBufferDownload final : public GpuFutureState<void, CallableWorkItem> {
public:
    BounceBufferDownload(DeviceRuntime& device_runtime, StagingPool::BounceBuffer buffer,
                         void* destination, const void* source, std::size_t size_bytes) noexcept
        : device_runtime_(device_runtime),
          buffer_(std::move(buffer)),
          destination_(destination),
          source_(source),
          size_bytes_(size_bytes) {
        PTL_ASSERT(size_bytes <= StagingPool::bounce_buffer_bytes);
    }

private:
    void enqueue(gpu::Context& context) override {
        device_runtime_.add_copied_bytes(size_bytes_);
        device_runtime_.get_backend().memcpy_async(buffer_.get(), source_, size_bytes_,
                                                   context.stream());
    }

    void complete_item(const void* result) noexcept override {
        if (result) std::memcpy(destination_, buffer_.get(), size_bytes_);
        buffer_.reset();
        store_result([] { return Unit{}; });
    }

    int take_launch_error() noexcept override { return 0; }
    bool is_completed_by_device() const noexcept override { return false; }

    DeviceRuntime& device_runtime_;
    StagingPool::BounceBuffer buffer_;
    void* const destination_;
    const void* const source_;
    const std::size_t size_bytes_;
};

/// Returns an invalid future if no bounce buffer is available.
Future<void> try_submit_bounce_download(void* destination, const void* source,
                                        std::size_t size_bytes, int device) {
    const GpuRuntime::Access runtime;
    DeviceRuntime& device_runtime = runtime->get_device_runtime_for_item("copy", device);
    StagingPool::BounceBuffer buffer =
        device_runtime.get_staging_pool().try_acquire_bounce_buffer();
    if (!buffer) return {};
    auto state = make_state<BounceBufferDownload>(device_runtime, std::move(buffer), destination,
                                                  source, size_bytes);
    submit_callable_item(*state, {.name = "copy", .device = device, .dependencies = {}});
    return FutureAccess::make_future<void>(std::move(state));
}

void check_no_overlap(const void* destination, const void* source, std::size_t size_bytes) {
    const auto [low_address, high_address] = std::minmax(
        {reinterpret_cast<std::uintptr_t>(destination), reinterpret_cast<std::uintptr_t>(source)});
    if (high_address - low_address >= size_bytes) return;
    throw gpu::Error(
        std::format("PTL: copy of {} bytes was given ranges that overlap (destination {}, source "
                    "{}); copy through a temporary buffer",
                    size_bytes, destination, source));
}

}  // namespace

Future<void> copy_elements(void* destination, const void* source, std::size_t element_count,
                           std::size_t element_bytes, FutureStateVector dependencies) {
    const std::size_t size_bytes = compute_size_bytes("copy", element_count, element_bytes);
    check_not_null("copy", destination, element_count);
    check_not_null("copy", source, element_count);
    check_no_overlap(destination, source, size_bytes);

    BackendAccessGuard::throw_if_forked();
    const auto get_attributes = [size_bytes](const void* pointer) {
        return size_bytes == 0 ? PointerAttributes() : Backend::get_pointer_attributes(pointer);
    };
    const PointerAttributes destination_attributes = get_attributes(destination);
    const PointerAttributes source_attributes = get_attributes(source);
    check_device_bounds("copy", destination_attributes, destination, size_bytes);
    check_device_bounds("copy", source_attributes, source, size_bytes);

    const bool is_to_device = destination_attributes.memory_type == MemoryType::device;
    const bool is_from_device = source_attributes.memory_type == MemoryType::device;
    if (!is_to_device && !is_from_device) {
        return submit_host_item("copy", {destination_attributes, source_attributes},
                                std::move(dependencies), [=] {
                                    std::copy_n(static_cast<const char*>(source), size_bytes,
                                                static_cast<char*>(destination));
                                });
    }

    const int source_device = source_attributes.device;
    const int device = is_to_device ? destination_attributes.device : source_device;
    const bool is_peer_copy = is_from_device && source_device != device;
    if (is_peer_copy) dependencies.push_back(submit_default_stream_barrier("copy", source_device));

    const bool is_staged_upload = source_attributes.memory_type == MemoryType::pageable;
    const bool is_staged_download = destination_attributes.memory_type == MemoryType::pageable;
    // A direct copy needs no pool task. With dependencies, it would occupy a pinned buffer for as
    // long as the stream waits for them.
    const bool is_direct = size_bytes <= gpu_tuning::max_direct_copy_bytes && dependencies.empty();
    if (is_staged_download && is_direct) {
        Future<void> download = try_submit_bounce_download(destination, source, size_bytes, device);
        if (download.valid()) return download;
    }

    const auto enqueue_copy = [=](gpu::Context& context) {
        DeviceRuntime& device_runtime = GpuRuntime::Access()->get_device_runtime(device);
        device_runtime.add_copied_bytes(size_bytes);
        StagedCopier& copier = device_runtime.get_staged_copier();
        Backend& backend = device_runtime.get_backend();
        if (is_staged_upload) {
            copier.upload(destination, source, size_bytes, context.stream());
        } else if (is_staged_download) {
            copier.download(destination, source, size_bytes, context.stream());
        } else if (is_peer_copy) {
            backend.memcpy_peer_async(destination, device, source, source_device, size_bytes,
                                      context.stream());
        } else {
            backend.memcpy_async(destination, source, size_bytes, context.stream());
        }
    };
    return submit_callable({.name = "copy",
                            .device = device,
                            .dependencies = std::move(dependencies),
                            .is_blocking = is_staged_download || (is_staged_upload && !is_direct)},
                           enqueue_copy);
}

}  // namespace PTL::detail
