#pragma once

#include "PTL/detail/gpu/FusedKernelAbi.hh"
#include "PTL/detail/support/SpinLock.hh"
#include "gpu/launch/Submission.hh"

#include <cstddef>
#include <memory>
#include <string_view>
#include <utility>
#include <vector>

namespace PTL::detail {

class LaunchCoalescer;

/// The arguments with which one item for a fused kernel is submitted.
struct FusedItemRequest {
    FutureState& state;
    std::string_view name;
    const FusedKernelDescriptor& kernel;
    const void* entry;  ///< A `FusedItemEntry` of `kernel.entry_bytes` bytes.
    int device;
    PointerAttributes input_attributes;  ///< The allocation that the item reads, if that is known.
    FutureStateVector dependencies;

    std::size_t get_index_count() const noexcept {
        return static_cast<const ItemExtent*>(entry)->index_count;
    }
};

/// A submission of one thread's items that have the same kernel, name, device and dependencies.
///
/// The batch is dispatched with its first item, and stays open while it waits for its dependencies
/// and in the `LaunchCoalescer`. Its thread appends more items meanwhile, until the launching
/// thread seals it. So a batch is as large as the delay of its launch allows, and never delays a
/// launch.
///
/// Until the batch is sealed, the lock of its `ThreadBatchCache` protects its items, its entries
/// and its permits. From then on they belong to the launching thread.
class FusedBatch final : public Submission {
public:
    /// Returns the number of items whose entries and results fit in one launch of `kernel`.
    static std::size_t compute_launch_capacity(const FusedKernelDescriptor& kernel) noexcept;

    /// Creates an empty batch for items like `request`.
    FusedBatch(LaunchCoalescer& coalescer, const FusedItemRequest& request,
               SubmissionDependencies dependencies, SpinLock& cache_lock);

    /// Adds the first item, before `dispatch`. It blocks while the in-flight limit is reached.
    void append_first_item(const FusedItemRequest& request);

    /// Returns whether the batch is neither sealed nor full. The caller must hold the cache's lock.
    bool has_capacity() const noexcept { return !is_sealed_ && get_item_count() < max_item_count_; }

    /// Adds an item and returns true, if the item matches the batch, the batch has capacity, and a
    /// permit is available without blocking. The caller must hold the cache's lock.
    bool try_append_item(const FusedItemRequest& request,
                         const SubmissionDependencies& dependencies);

    /// Returns the attributes of `pointer` if the batch is not sealed and its latest item reads the
    /// same allocation. Otherwise returns null. The caller must hold the cache's lock.
    const PointerAttributes* find_pointer_attributes(const void* pointer) const noexcept;

    /// Closes the batch to new items, and adjusts its permits to one for each item. A second call
    /// has no effect.
    void seal() noexcept;

    /// Returns false for a batch of one large item, which is launched immediately and alone.
    bool can_share_launch() const noexcept { return can_share_launch_; }
    const FusedKernelDescriptor& get_kernel() const noexcept { return kernel_; }

    /// Moves out the `FusedItemEntry` of each item, in order. The batch must be sealed.
    std::vector<std::byte> take_entries() noexcept {
        PTL_ASSERT(is_sealed_);
        return std::move(entries_);
    }

    /// Launches the pending batches of this batch's device, unless the process is exiting. A
    /// producer calls it when it has filled a batch, which takes launches off the poller thread.
    void flush_coalescer() noexcept;

private:
    void append_item(const FusedItemRequest& request);

    bool flush_launch() noexcept override;
    void start_launch() noexcept override;
    void on_complete() noexcept override;

    LaunchCoalescer& coalescer_;
    const FusedKernelDescriptor& kernel_;
    const std::size_t max_item_count_;
    const bool can_share_launch_;
    bool is_in_coalescer_ = false;  ///< Whether `LaunchCoalescer::add_batch` has been called.
    bool is_sealed_ = false;

    SpinLock& cache_lock_;
    /// The attributes of the input pointer of the most recently appended item.
    PointerAttributes input_attributes_;
    std::vector<std::byte> entries_;
};

using FusedBatchPtr = std::shared_ptr<FusedBatch>;

}  // namespace PTL::detail
