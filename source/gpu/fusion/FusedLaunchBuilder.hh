#pragma once

#include "gpu/fusion/FusedBatch.hh"

#include <cstddef>
#include <string>
#include <utility>

namespace PTL::detail {

class StreamPool;

/// Collects sealed batches for one launch of a fused kernel, packs their entries into the kernel's
/// `FusedKernelParams`, and divides the grid among the items. One thread at a time uses a builder.
class FusedLaunchBuilder {
public:
    FusedLaunchBuilder(const FusedKernelDescriptor& kernel,
                       CompletionEventVector dependency_events) noexcept
        : kernel_(&kernel), dependency_events_(std::move(dependency_events)) {}

    /// Returns whether `batch` fits, and has the same kernel, name, failure state and
    /// `dependency_events` as the batches so far, of which there must be at least one. Equal events
    /// ensure that no item waits for a dependency that is not its own.
    bool can_add_batch(FusedBatch& batch,
                       const CompletionEventVector& dependency_events) const noexcept;

    void add_batch(const FusedBatchPtr& batch);

    /// Launches the batches and returns true. Returns false, with no effect, if the selected stream
    /// has `gpu_tuning::max_submissions_per_stream` submissions in flight.
    bool try_launch(StreamPool& stream_pool, Launcher& launcher) noexcept;

private:
    void enqueue_kernel(Backend& backend, CompletionEvent& event) const;
    /// Gives each entry of `params` a contiguous range of blocks, and returns the size of the grid.
    unsigned assign_blocks(FusedKernelParams& params) const noexcept;
    std::string format_profile_label() const;

    const FusedKernelDescriptor* kernel_;
    CompletionEventVector dependency_events_;
    SubmissionVector batches_;
    std::size_t item_count_ = 0;
    /// Whether a dependency of the batches has failed. The launch then has waits but no kernel.
    bool has_failed_ = false;
};

}  // namespace PTL::detail
