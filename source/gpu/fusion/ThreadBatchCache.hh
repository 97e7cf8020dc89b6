#pragma once

#include "PTL/detail/os/Mutex.hh"
#include "gpu/Tuning.hh"
#include "gpu/fusion/FusedBatch.hh"

#include <array>

namespace PTL::detail {

/// A cache of the most recent `FusedBatch`es, for all devices. There is one cache for each shard,
/// and several threads may map to the same shard. Appending an item to a cached batch usually
/// writes no memory that other producers access.
///
/// `lock_` protects the array, and the contents of each batch until it is sealed. It is normally
/// uncontended: other threads take it only to seal a batch, or if they share the cache's shard.
class ThreadBatchCache {
public:
    /// Throws `gpu::Error` in the forked child of a process that has used a device.
    static ThreadBatchCache& get_for_current_thread();

    /// Appends the item to a cached batch that matches it and returns true, or returns false if
    /// there is none. `dependencies` must have been constructed from `request.dependencies`.
    bool try_append_item(const FusedItemRequest& request,
                         const SubmissionDependencies& dependencies);

    /// Creates a batch with the item, dispatches it to `coalescer`, which must be that of
    /// `request.device`, and caches it. It blocks while the in-flight limit is reached. If this
    /// throws, the item has not been submitted.
    void open_batch(const FusedItemRequest& request, SubmissionDependencies dependencies,
                    LaunchCoalescer& coalescer);

    /// Returns `Backend::get_pointer_attributes(pointer)`. CUDA serializes that query across
    /// threads, so this reuses the result that an unlaunched item has for the same allocation.
    PointerAttributes get_pointer_attributes(const void* pointer) noexcept;

private:
    SpinLock lock_;
    /// Newest first. An element may be null or sealed.
    std::array<FusedBatchPtr, gpu_tuning::cached_batch_count> batches_ PTL_GUARDED_BY(lock_);
};

}  // namespace PTL::detail
