#include "gpu/fusion/FusedLaunchBuilder.hh"

#include "PTL/detail/support/Math.hh"
#include "gpu/Tuning.hh"
#include "gpu/launch/Launcher.hh"
#include "gpu/launch/StreamPool.hh"
#include "profile/Profile.hh"

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <format>
#include <vector>

namespace PTL::detail {
namespace {

// A shared launch has at most `max_launch_result_bytes` of results, and each of its items has at
// most one block for each tile. So the partial results of all its blocks fit in the stream's
// scratch memory.
static_assert(gpu_tuning::max_shared_index_count / FusedKernelParams::reduce_tile_size *
                  CompletionEvent::max_launch_result_bytes <=
              StreamState::partial_results_bytes);

/// Returns one block for each tile, but at least 1 and at most `max_block_count`.
std::size_t compute_block_count(std::size_t index_count, std::size_t tile_size,
                                std::size_t max_block_count) noexcept {
    return std::clamp<std::size_t>(ceil_div(index_count, tile_size), 1, max_block_count);
}

/// The block count determines the order of a reduction. For deterministic results it must depend
/// only on the item, and not on the device or on the other items of the launch.
std::size_t compute_reduction_block_count(std::size_t index_count,
                                          std::size_t result_bytes) noexcept {
    const std::size_t max_block_count = index_count < gpu_tuning::min_long_reduction_index_count
                                            ? gpu_tuning::max_reduction_block_count
                                            : gpu_tuning::max_long_reduction_block_count;
    return compute_block_count(
        index_count, FusedKernelParams::reduce_tile_size,
        std::min(max_block_count, StreamState::partial_results_bytes / result_bytes));
}

/// Returns the number of indices for each block of a `for_each`, from the total of all items.
std::uint32_t compute_for_each_tile_size(std::size_t total_index_count) noexcept {
    const std::size_t indices_per_thread =
        std::clamp<std::size_t>(total_index_count / gpu_tuning::resident_thread_count, 1,
                                gpu_tuning::max_indices_per_thread);
    return static_cast<std::uint32_t>(indices_per_thread * FusedKernelParams::block_size);
}

}  // namespace

bool FusedLaunchBuilder::can_add_batch(
    FusedBatch& batch, const CompletionEventVector& dependency_events) const noexcept {
    PTL_ASSERT(!batches_.empty());
    return &batch.get_kernel() == kernel_ && batch.get_name() == batches_.front()->get_name() &&
           dependency_events == dependency_events_ && batch.has_failed() == has_failed_ &&
           item_count_ + batch.get_item_count() <= FusedBatch::compute_launch_capacity(*kernel_);
}

void FusedLaunchBuilder::add_batch(const FusedBatchPtr& batch) {
    has_failed_ = batch->has_failed();
    batches_.push_back(batch);
    item_count_ += batch->get_item_count();
    PTL_ASSERT(item_count_ <= FusedBatch::compute_launch_capacity(*kernel_));
}

bool FusedLaunchBuilder::try_launch(StreamPool& stream_pool, Launcher& launcher) noexcept {
    StreamState& stream = stream_pool.select_kernel_stream(dependency_events_);
    if (stream.in_flight_count.load() >= gpu_tuning::max_submissions_per_stream) return false;
    const bool has_results = kernel_->result_bytes != 0;
    launcher.launch(batches_, stream, dependency_events_, has_results, [&](CompletionEvent& event) {
        if (!has_failed_) enqueue_kernel(launcher.get_backend(), event);
    });
    return true;
}

void FusedLaunchBuilder::enqueue_kernel(Backend& backend, CompletionEvent& event) const {
    const StreamState& stream = *event.stream_state;
    FusedKernelParams params{.results = event.results,
                             .partial_results = stream.partial_results,
                             .finished_block_counts = stream.finished_block_counts,
                             .item_count = static_cast<std::uint32_t>(item_count_),
                             .for_each_tile_size = 0,
                             .entries = {}};
    // `InFlightQueue` assigns the result offsets in the same order of batches.
    unsigned char* entries_end = params.entries;
    for (const SubmissionPtr& batch : batches_) {
        const std::vector<std::byte> entries = static_cast<FusedBatch&>(*batch).take_entries();
        std::memcpy(entries_end, entries.data(), entries.size());
        entries_end += entries.size();
    }
    const unsigned block_count = assign_blocks(params);
    if (item_count_ == 1 && kernel_->has_single_word_result) event.enable_result_polling();

    // A profiler attributes a kernel to the range that is open on the thread that launches it.
    const ProfileRange range(is_profiling_enabled() ? format_profile_label() : std::string());
    backend.check_status(kernel_->launch(params, block_count, stream.handle));
}

unsigned FusedLaunchBuilder::assign_blocks(FusedKernelParams& params) const noexcept {
    // Each entry begins with its `ItemExtent`.
    const auto get_extent = [&](std::size_t item_index) -> ItemExtent& {
        return *reinterpret_cast<ItemExtent*>(params.entries + (item_index * kernel_->entry_bytes));
    };
    std::size_t total_index_count = 0;
    for (std::size_t i = 0; i < item_count_; ++i) total_index_count += get_extent(i).index_count;
    params.for_each_tile_size = compute_for_each_tile_size(total_index_count);

    std::uint32_t total_block_count = 0;
    for (std::size_t i = 0; i < item_count_; ++i) {
        ItemExtent& extent = get_extent(i);
        extent.first_block_index = total_block_count;
        extent.block_count = static_cast<std::uint32_t>(
            kernel_->result_bytes != 0
                ? compute_reduction_block_count(extent.index_count, kernel_->result_bytes)
                : compute_block_count(extent.index_count, params.for_each_tile_size,
                                      gpu_tuning::max_for_each_block_count));
        total_block_count += extent.block_count;
    }
    return total_block_count;
}

std::string FusedLaunchBuilder::format_profile_label() const {
    return std::format("{} ({} {})", batches_.front()->get_name(), item_count_,
                       item_count_ == 1 ? "item" : "items");
}

}  // namespace PTL::detail
