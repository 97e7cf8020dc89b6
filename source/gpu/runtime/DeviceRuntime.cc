#include "gpu/runtime/DeviceRuntime.hh"

#include "profile/Profile.hh"

namespace PTL::detail {

DeviceRuntime::DeviceRuntime(Backend& backend, int device, SubmissionRegistry& registry)
    : allocator_(backend, device, backend.query_device_info(device).total_memory),
      staging_pool_(backend, device),
      staged_copier_(backend, device, staging_pool_),
      event_pool_(backend),
      stream_pool_(backend),
      poller_(backend, device, stream_pool_, registry),
      launcher_(backend, device, registry, stream_pool_, event_pool_, poller_),
      coalescer_(stream_pool_, launcher_, poller_) {}

void DeviceRuntime::start() {
    start_profiling();
    event_pool_.preallocate_result_blocks();
    stream_pool_.create_streams(allocator_);
    poller_.start(coalescer_);
}

gpu::DeviceCounters DeviceRuntime::get_counters() const noexcept {
    gpu::DeviceCounters counters = stream_pool_.sum_counters();
    counters.bytes_copied = copied_bytes_.load();
    return counters;
}

}  // namespace PTL::detail
