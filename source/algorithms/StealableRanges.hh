#pragma once

#include "PTL/detail/os/Assert.hh"
#include "PTL/detail/os/Config.hh"

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <memory_resource>
#include <vector>

namespace PTL::detail {

/// The unclaimed chunks of one loop, as one atomic range for each participant. This is lock-free
/// range stealing with the steal-half policy: a participant claims chunks from the front of its own
/// range, and thieves take the back half.
///
/// A thread passes only its own participant index to `claim_chunks` and `steal_half`. Any thread
/// may call the other functions.
///
/// A non-empty range changes only by compare-and-swap. An empty range is written only by its
/// participant, in `steal_half`. A range holds chunk indices and publishes no other data, so all
/// operations are relaxed; the loop's task group orders the bodies before the caller's return.
class StealableRanges {
public:
    /// The chunks [`begin`, `end`).
    struct alignas(std::uint64_t) ChunkRange {
        std::uint32_t begin;
        std::uint32_t end;

        std::uint32_t size() const noexcept { return end - begin; }
    };

    /// The memory that the constructor allocates for each participant.
    static constexpr std::size_t participant_bytes = cache_line_bytes;

    /// Divides `chunk_count` chunks evenly among the first `subrange_count` participants, and
    /// leaves the other ranges empty. The calling thread is participant 0.
    StealableRanges(std::size_t participant_count, std::size_t subrange_count,
                    std::uint32_t chunk_count, std::pmr::memory_resource& memory)
        : participants_(participant_count, &memory) {
        PTL_ASSERT(subrange_count != 0 && subrange_count <= participant_count);
        const auto get_boundary = [&](std::size_t index) {
            return static_cast<std::uint32_t>(std::uint64_t{chunk_count} * index / subrange_count);
        };
        for (std::size_t index = 0; index < subrange_count; ++index) {
            participants_[index].range.store(
                {.begin = get_boundary(index), .end = get_boundary(index + 1)}, relaxed);
        }
        participants_[0].is_claimed.store(true, relaxed);
    }

    /// Claims and returns the first unclaimed participant index, searching cyclically from
    /// `preferred_index`. Call it at most once for each participant other than 0.
    std::size_t claim_participant_index(std::size_t preferred_index) noexcept {
        std::size_t index = preferred_index % participants_.size();
        while (participants_[index].is_claimed.exchange(true, relaxed))
            index = get_next_index(index);
        return index;
    }

    /// Removes and returns up to `compute_claim_size(remaining_chunk_count)` chunks from the front
    /// of the caller's range. Returns an empty range if no chunk remains.
    template <class ClaimSizeFunction>
    ChunkRange claim_chunks(std::size_t participant_index,
                            ClaimSizeFunction compute_claim_size) noexcept {
        PTL_ASSERT(participants_[participant_index].is_claimed.load(relaxed));
        std::atomic<ChunkRange>& range = participants_[participant_index].range;
        for (ChunkRange remaining = range.load(relaxed); remaining.size() != 0;) {
            const std::uint32_t split =
                remaining.begin + std::min(remaining.size(), compute_claim_size(remaining.size()));
            if (range.compare_exchange_weak(remaining, {.begin = split, .end = remaining.end},
                                            relaxed))
                return {.begin = remaining.begin, .end = split};
        }
        return {};
    }

    bool has_unclaimed_chunks() const noexcept {
        return std::ranges::any_of(participants_, [](const ParticipantRange& participant) {
            return participant.range.load(relaxed).size() != 0;
        });
    }

    /// Moves the back half of another range, rounded up, into the caller's range, which must be
    /// empty. Returns false if it finds no chunk.
    bool steal_half(std::size_t thief_index) noexcept {
        PTL_ASSERT(participants_[thief_index].range.load(relaxed).size() == 0);
        // There are two passes, because a range can move to a participant that was just checked.
        std::size_t victim_index = thief_index;
        for (std::size_t attempts = 2 * participants_.size(); attempts != 0; --attempts) {
            victim_index = get_next_index(victim_index);
            std::atomic<ChunkRange>& victim = participants_[victim_index].range;
            for (ChunkRange remaining = victim.load(relaxed); remaining.size() != 0;) {
                const std::uint32_t split = remaining.begin + (remaining.size() / 2);
                if (!victim.compare_exchange_weak(
                        remaining, {.begin = remaining.begin, .end = split}, relaxed))
                    continue;
                participants_[thief_index].range.store({.begin = split, .end = remaining.end},
                                                       relaxed);
                return true;
            }
        }
        return false;
    }

private:
    static constexpr auto relaxed = std::memory_order_relaxed;

    struct alignas(participant_bytes) ParticipantRange {
        std::atomic<ChunkRange> range{ChunkRange{}};
        std::atomic<bool> is_claimed{false};  ///< Whether a thread has this participant index.
    };

    std::size_t get_next_index(std::size_t index) const noexcept {
        return index + 1 == participants_.size() ? 0 : index + 1;
    }

    std::pmr::vector<ParticipantRange> participants_;
};

}  // namespace PTL::detail
