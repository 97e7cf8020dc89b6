// The load-balancing loop on which `parallel_for`, reductions, scans and sorting are built.
// See "The life of one loop" in docs/architecture/algorithms.md.
#pragma once

#include "PTL/detail/algorithms/AlgorithmContext.hh"
#include "PTL/detail/support/FunctionRef.hh"

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <type_traits>

namespace PTL::detail {

/// The measurements from recent runs of one loop body. They guide how the next run is partitioned,
/// and never affect its results. Concurrent runs share them without synchronization, so all
/// accesses are relaxed.
struct LoopHistory {
    std::atomic<float> item_cost_ns{0};     ///< The duration of one item; 0 before the first run.
    std::atomic<bool> was_balanced{false};  ///< Whether all subranges took about equally long.
};

/// Called as `body(from, to, participant_index)` to run the items in [`from`, `to`). Calls with the
/// same `participant_index` are made by one thread, so the index can select per-thread state.
using LoopBody = FunctionRef<std::uint64_t, std::uint64_t, std::size_t>;

/// Returns the number of threads, at least 1, that a loop over `item_count` items can use.
PTL_API std::size_t get_participant_count(Scheduler& scheduler, std::uint64_t item_count) noexcept;

/// Covers [0, `item_count`) with calls of `body`, on the caller and on up to
/// `participant_count - 1` workers, and updates `history`. Call it inside `run_in_pool_context`.
PTL_API void run_loop(Scheduler& scheduler, std::uint64_t item_count, std::size_t participant_count,
                      LoopBody body, LoopHistory& history);

/// Runs `body(from, to, participant_index)` with the history of the type `Body`.
template <class Body>
void run_loop(Scheduler& scheduler, std::uint64_t item_count, std::size_t participant_count,
              const Body& body) {
    static LoopHistory history;
    run_loop(scheduler, item_count, participant_count, body, history);
}

/// Runs `body(from, to)` with as many participants as the loop can use.
template <class Body>
void run_loop(Scheduler& scheduler, std::uint64_t item_count, const Body& body) {
    run_loop(scheduler, item_count, get_participant_count(scheduler, item_count),
             [&body](std::uint64_t from, std::uint64_t to, std::size_t /*participant_index*/) {
                 body(from, to);
             });
}

/// A copy of `Fn` if it is small and trivially copyable, and otherwise a reference. The stores of a
/// loop cannot alias a local copy, which allows the compiler to vectorize the loop.
template <class Fn>
using CopyIfSmall =
    std::conditional_t<is_inline_storable<Fn, 2 * cache_line_bytes>, const Fn, const Fn&>;

}  // namespace PTL::detail
