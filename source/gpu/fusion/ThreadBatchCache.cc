#include "gpu/fusion/ThreadBatchCache.hh"

#include "gpu/backend/BackendAccessGuard.hh"
#include "support/ThreadSharded.hh"

#include <algorithm>
#include <utility>

namespace PTL::detail {

ThreadBatchCache& ThreadBatchCache::get_for_current_thread() {
    BackendAccessGuard::throw_if_forked();
    // The caches are never destroyed, because the destructors of statics may still submit items.
    static auto* const caches = new ThreadSharded<ThreadBatchCache>;
    return caches->get_local_shard();
}

bool ThreadBatchCache::try_append_item(const FusedItemRequest& request,
                                       const SubmissionDependencies& dependencies) {
    UniqueLock lock(lock_);
    for (const FusedBatchPtr& cached_batch : batches_) {
        if (!cached_batch || !cached_batch->try_append_item(request, dependencies)) continue;
        FusedBatch& batch = *cached_batch;  // After the unlock, the item keeps the batch alive.
        const bool is_full = !batch.has_capacity();
        lock.unlock();
        batch.get_resolver().link_item_to_launch(request.state);
        if (is_full) batch.flush_coalescer();
        return true;
    }
    return false;
}

void ThreadBatchCache::open_batch(const FusedItemRequest& request,
                                  SubmissionDependencies dependencies, LaunchCoalescer& coalescer) {
    FusedBatchPtr batch =
        make_submission<FusedBatch>(coalescer, request, std::move(dependencies), lock_);
    batch->append_first_item(request);
    batch->dispatch();
    if (!batch->can_share_launch()) return;

    // Evict the first batch that cannot take more items, or else the oldest. The swap leaves it in
    // `batch`, so it is destroyed after the unlock.
    const LockGuard lock(lock_);
    FusedBatchPtr* const evicted = std::find_if(
        batches_.data(), &batches_.back(),
        [](const FusedBatchPtr& candidate) { return !candidate || !candidate->has_capacity(); });
    std::rotate(batches_.data(), evicted, evicted + 1);
    batches_.front().swap(batch);
}

PointerAttributes ThreadBatchCache::get_pointer_attributes(const void* pointer) noexcept {
    {
        // The application must not free memory before the item that reads it has completed. So the
        // attributes in an unsealed batch cannot describe an address that has been reused.
        const LockGuard lock(lock_);
        for (const FusedBatchPtr& batch : batches_) {
            if (!batch) continue;
            if (const PointerAttributes* const attributes = batch->find_pointer_attributes(pointer))
                return *attributes;
        }
    }
    return Backend::get_pointer_attributes(pointer);
}

}  // namespace PTL::detail
