// The tuning constants of loops and pipelines. They affect only speed. Each names the rows of
// docs/performance.md that it serves.
#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>

namespace PTL::detail {

/// A duration that can hold the cost of one item, which may be below 1 ns.
using FloatNanoseconds = std::chrono::duration<float, std::nano>;

/// Chunks are sized to take at most about this long, and at least half of it, which amortizes the
/// compare-and-swap of a claim. Rows: loops over 200k elements; short loops with a skewed cost.
inline constexpr FloatNanoseconds target_chunk_duration{700};

/// One claim takes at most the initial subrange divided by `subrange_claim_divisor`, and at most
/// the remaining range divided by `remainder_claim_divisor`, so that thieves find work until the
/// end. Rows: loops with a rising cost, and with their cost in the last 2%.
inline constexpr std::uint32_t subrange_claim_divisor = 256;
inline constexpr std::uint32_t remainder_claim_divisor = 16;

/// The estimated time to start and join the helpers: a fixed part, and a part for each of up to
/// `max_overhead_participant_count` participants. Rows: loops and sums of 4,096 elements.
inline constexpr FloatNanoseconds fixed_parallel_overhead{1000};
inline constexpr FloatNanoseconds parallel_overhead_per_participant{200};
inline constexpr std::size_t max_overhead_participant_count = 20;

/// How long workers ignore a loop in the mode `caller_first`. Rows: loops of 4,096 elements.
inline constexpr std::chrono::microseconds helper_start_delay{8};

/// A loop whose subranges take less than this uses the mode `caller_steals`. The threshold is
/// `balanced_subrange_factor` times higher for a balanced loop. Rows: loops of 100k multiply-adds
/// and of 4,096 square roots.
inline constexpr FloatNanoseconds short_subrange_duration{3000};
inline constexpr float balanced_subrange_factor = 5;

/// In the mode `caller_steals`, the caller does not steal for this long after its start. Rows:
/// loops of 100k multiply-adds; sums of 200k elements.
inline constexpr std::chrono::microseconds steal_delay{5};

/// A loop that takes at least this long is assumed to have kept all participants busy, so its wall
/// time gives the cost of an item. Rows: short loops with their cost in the last 2%.
inline constexpr FloatNanoseconds min_saturating_loop_duration{20'000};

/// Two duration estimates whose ratio is below this are treated as equal. Rows: loops of 4,096 to
/// 200k elements.
inline constexpr float cost_tolerance_factor = 1.5F;

/// A loop with up to this many participants keeps its ranges on the stack. Rows: loops of 4,096
/// elements.
inline constexpr std::size_t max_inline_participant_count = 16;

/// A pipeline whose items take less than this in all stages together stays on one thread. Rows:
/// pipelines of tiny stages, and of 0.3 µs.
inline constexpr std::chrono::nanoseconds min_parallel_item_duration{700};

}  // namespace PTL::detail
