#pragma once

#include "PTL/detail/os/Assert.hh"
#include "PTL/detail/support/Math.hh"
#include "algorithms/Tuning.hh"

#include <algorithm>
#include <cstddef>
#include <cstdint>

namespace PTL::detail {

/// What a run of a loop has measured, or what the next run expects.
struct LoopCostEstimate {
    FloatNanoseconds item_cost;  ///< 0 if it is unknown.
    bool is_balanced;            ///< Whether all subranges take about equally long.
};

/// Decides how one run of a loop is divided, from the estimated cost of an item: the chunk size,
/// the size of each claim, and who may steal. A chunk is a power-of-two number of items.
///
/// It is immutable, so all participants read it without synchronization.
class LoopPartitioner {
public:
    enum class Mode {
        /// Starting helpers would take longer than the loop. The caller starts with the whole
        /// range, and helpers steal only after `helper_start_delay`.
        caller_first,
        /// Searching for work would take as long as a subrange, so only the caller steals.
        caller_steals,
        /// Each participant steals when its range is empty.
        all_steal,
    };

    /// `item_count` and `participant_count` must not be 0.
    LoopPartitioner(std::uint64_t item_count, std::size_t participant_count,
                    LoopCostEstimate estimate) noexcept
        : item_count_(item_count) {
        PTL_ASSERT(item_count != 0 && participant_count != 0);
        const FloatNanoseconds item_cost = estimate.item_cost;
        const std::uint64_t subrange_length = item_count / participant_count;
        if (item_cost != FloatNanoseconds::zero()) {
            // The estimate may be out of date, so a chunk is at most half of a subrange.
            const float max_chunk_length = std::min(target_chunk_duration / item_cost,
                                                    static_cast<float>(subrange_length) / 2);
            chunk_shift_ = bit_width(static_cast<std::uint64_t>(max_chunk_length) / 2);
            if (item_cost * static_cast<float>(subrange_length) <
                (estimate.is_balanced ? balanced_subrange_factor : 1) * short_subrange_duration)
                mode_ = Mode::caller_steals;
            if (item_cost * static_cast<float>(item_count) <
                estimate_parallel_overhead(participant_count))
                mode_ = Mode::caller_first;
        }
        // There are at most 2^31 chunks, so that a range of them fits in one atomic word.
        chunk_shift_ = std::max(chunk_shift_, bit_width((item_count - 1) >> 31));
        chunk_count_ = static_cast<std::uint32_t>(((item_count - 1) >> chunk_shift_) + 1);
        max_claim_size_ =
            static_cast<std::uint32_t>(subrange_length >> chunk_shift_) / subrange_claim_divisor;
    }

    Mode get_mode() const noexcept { return mode_; }
    std::uint64_t get_item_count() const noexcept { return item_count_; }
    std::uint32_t get_chunk_count() const noexcept { return chunk_count_; }

    /// Returns how many chunks, at least 1, to claim from a range of `remaining_chunk_count`.
    /// Claims shrink towards the end of a range, so that all participants finish at about the same
    /// time.
    std::uint32_t compute_claim_size(std::uint32_t remaining_chunk_count) const noexcept {
        return std::max<std::uint32_t>(
            std::min(max_claim_size_, remaining_chunk_count / remainder_claim_divisor), 1);
    }

    /// Returns the first item of a chunk, or the item count if `chunk_index` is the chunk count.
    std::uint64_t get_first_item(std::uint32_t chunk_index) const noexcept {
        PTL_ASSERT(chunk_index <= chunk_count_);
        return chunk_index == chunk_count_ ? item_count_
                                           : std::uint64_t{chunk_index} << chunk_shift_;
    }

    /// Returns the approximate time to start and join the helpers of a loop.
    static FloatNanoseconds estimate_parallel_overhead(std::size_t participant_count) noexcept {
        const auto count = std::min(participant_count, max_overhead_participant_count);
        return fixed_parallel_overhead +
               (parallel_overhead_per_participant * static_cast<float>(count));
    }

private:
    std::uint64_t item_count_;
    int chunk_shift_ = 0;  ///< A chunk has `1 << chunk_shift_` items. The last may have fewer.
    std::uint32_t chunk_count_;
    std::uint32_t max_claim_size_;
    Mode mode_ = Mode::all_steal;
};

}  // namespace PTL::detail
