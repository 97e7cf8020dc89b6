// The submission of items for fused kernels.
#pragma once

#include "gpu/fusion/ThreadBatchCache.hh"
#include "gpu/runtime/GpuRuntime.hh"

#include <utility>

namespace PTL::detail {

/// Appends the item to a batch in `cache`, which must be the calling thread's, or opens a new batch
/// for it. If this throws, the item has not been submitted. Otherwise its future will complete.
inline void submit_fused_item(ThreadBatchCache& cache, const FusedItemRequest& request) {
    SubmissionDependencies dependencies(request.dependencies, /*can_wait_on_device=*/true);
    if (cache.try_append_item(request, dependencies)) return;
    DeviceRuntime& device_runtime =
        GpuRuntime::Access()->get_device_runtime_for_item(request.name, request.device);
    cache.open_batch(request, std::move(dependencies), device_runtime.get_coalescer());
}

}  // namespace PTL::detail
