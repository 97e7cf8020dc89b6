// See "The life of one loop" in docs/architecture/algorithms.md.

#include "PTL/detail/algorithms/ParallelLoop.hh"

#include "algorithms/LoopPartitioner.hh"
#include "algorithms/StealableRanges.hh"
#include "algorithms/Tuning.hh"
#include "scheduler/Scheduler.hh"
#include "support/SpinWait.hh"

#include <algorithm>
#include <array>
#include <chrono>
#include <memory>
#include <memory_resource>
#include <optional>

namespace PTL::detail {
namespace {

using Mode = LoopPartitioner::Mode;

/// The calling worker's participant index in its previous loop. With the same index it gets the
/// same subrange, whose data is probably still in its cache.
thread_local std::size_t preferred_participant_index = 1;

/// One run of a loop: static partitioning, balanced by range stealing.
///
/// The object is on the stack of the thread that calls `run`, which is participant 0. Each other
/// participant is a worker that runs a copy of `HelperTask`. The participants modify only `ranges_`
/// and `context_`, which are lock-free. The loop completes even if no helper arrives, because the
/// caller steals the subranges of absent participants.
class ParallelLoop {
public:
    ParallelLoop(Scheduler& scheduler, const LoopPartitioner& partitioner,
                 std::size_t participant_count, LoopBody body, std::pmr::memory_resource& memory)
        : partitioner_(partitioner),
          body_(body),
          scheduler_(scheduler),
          participant_count_(participant_count),
          ranges_(participant_count,
                  partitioner.get_mode() == Mode::caller_first ? 1 : participant_count,
                  partitioner.get_chunk_count(), memory),
          context_(&scheduler) {}

    /// Runs all items, and returns their measured cost.
    LoopCostEstimate run() {
        // A worker that finds the first slot in use spawns the helper tasks on its deque, from
        // which it can pop those that are not stolen. An external thread has no deque.
        ReplicatedTaskSlotList& slots = scheduler_.get_replicated_slots();
        if (participant_count_ > 1)
            slot_.reset(thread_context.scheduler ? slots.try_acquire_first()
                                                 : slots.acquire_slot());
        if (slot_) {
            publish_helper_tasks();
        } else {
            for (std::size_t i = 1; i < participant_count_; ++i) context_.spawn(helper_task_);
        }

        const os::TimePoint start_time = os::Clock::now();
        FloatNanoseconds caller_item_cost{};
        auto run_caller_part = [&] {
            const std::optional<std::uint64_t> item_count = run_own_range(0);
            if (!item_count) return;
            const std::chrono::nanoseconds elapsed = os::Clock::now() - start_time;
            if (*item_count != 0) caller_item_cost = elapsed / static_cast<float>(*item_count);
            if (partitioner_.get_mode() == Mode::caller_steals)
                spin_for_helpers(steal_delay - elapsed);
            steal_until_empty(0);
        };
        execute_inline(run_caller_part);

        if (slot_) context_.get_group().complete_tasks(slot_->retract_copies());
        context_.join();
        return estimate_cost(caller_item_cost, os::Clock::now() - start_time);
    }

private:
    struct HelperTask {
        ParallelLoop& loop;

        void operator()() const {
            loop.unpark_more_helpers();
            const std::size_t index =
                loop.ranges_.claim_participant_index(preferred_participant_index);
            preferred_participant_index = index;
            if (!loop.run_own_range(index)) return;
            if (loop.partitioner_.get_mode() != Mode::caller_steals) loop.steal_until_empty(index);
        }
    };

    /// Estimates the cost of an item from the loop's `wall_time`, and from `caller_item_cost`, the
    /// cost in the caller's own subrange. The latter is used only if the loop was balanced, because
    /// the caller's subrange may have been the cheapest.
    LoopCostEstimate estimate_cost(FloatNanoseconds caller_item_cost,
                                   FloatNanoseconds wall_time) const noexcept {
        const float subrange_length = static_cast<float>(partitioner_.get_item_count()) /
                                      static_cast<float>(participant_count_);
        const FloatNanoseconds overhead =
            LoopPartitioner::estimate_parallel_overhead(participant_count_);
        const FloatNanoseconds busy_time = wall_time - (cost_tolerance_factor * overhead);
        const bool is_balanced =
            busy_time < std::max(cost_tolerance_factor * subrange_length * caller_item_cost,
                                 short_subrange_duration);
        if (wall_time >= min_saturating_loop_duration)
            return {.item_cost = wall_time / subrange_length, .is_balanced = is_balanced};
        return {.item_cost = is_balanced ? caller_item_cost : busy_time / subrange_length,
                .is_balanced = is_balanced};
    }

    /// Publishes one copy of the helper task in `slot_` for each participant other than the caller.
    void publish_helper_tasks() noexcept {
        GroupState& group = context_.get_group();
        const std::size_t helper_count = participant_count_ - 1;
        TaskEntry task;
        task.assign(TaskScopePtr::for_group(group), context_.make_task_body(helper_task_));
        group.add_replicated_task_count(static_cast<int>(helper_count));
        slot_->publish_copies(task, helper_count,
                              partitioner_.get_mode() == Mode::caller_first
                                  ? os::Clock::now() + helper_start_delay
                                  : os::TimePoint());
        scheduler_.get_idle_workers().notify_work_available();
    }

    /// Unparks workers for the unclaimed copies. A searching worker normally unparks only one
    /// other, and such a chain of wakeups could take as long as the loop.
    void unpark_more_helpers() const noexcept {
        scheduler_.get_idle_workers().unpark_additional_workers(
            [this] { return slot_ ? slot_->get_unclaimed_count() : 0; });
    }

    /// Calls `fn` on the calling thread, as if it were a task of the loop's group.
    template <class Fn>
    void execute_inline(Fn& fn) noexcept {
        const TaskFrame frame(context_.get_group());
        context_.make_task_body(fn)(TaskScopePtr(), /*skip=*/false);
    }

    /// Runs chunks from the participant's own range until that is empty, and returns the number of
    /// items that it ran. Returns `std::nullopt` if the loop is stopping.
    std::optional<std::uint64_t> run_own_range(std::size_t participant_index) {
        const auto compute_claim_size = [this](std::uint32_t remaining_chunk_count) {
            return partitioner_.compute_claim_size(remaining_chunk_count);
        };
        for (std::uint64_t item_count = 0;;) {
            const auto chunks = ranges_.claim_chunks(participant_index, compute_claim_size);
            if (chunks.size() == 0) return item_count;
            if (context_.should_stop()) return std::nullopt;
            const std::uint64_t from = partitioner_.get_first_item(chunks.begin);
            const std::uint64_t to = partitioner_.get_first_item(chunks.end);
            body_(from, to, participant_index);
            item_count += to - from;
        }
    }

    /// Spins until all chunks are claimed, for at most `timeout`. A late helper has its subrange in
    /// its cache, so it still finishes that sooner than the caller would.
    void spin_for_helpers(std::chrono::nanoseconds timeout) const noexcept {
        SpinWait spin_wait(timeout, /*spin_duration=*/timeout, /*pause_count=*/1);
        while (ranges_.has_unclaimed_chunks() && spin_wait.spin_once()) continue;
    }

    /// Steals and runs ranges until all are empty or the loop stops. It also returns if another
    /// participant steals the whole range that this one has just stolen; that thief then continues.
    void steal_until_empty(std::size_t participant_index) {
        while (ranges_.steal_half(participant_index) &&
               run_own_range(participant_index).value_or(0) != 0)
            continue;
    }

    alignas(cache_line_bytes) const LoopPartitioner partitioner_;
    const LoopBody body_;
    const HelperTask helper_task_{*this};
    Scheduler& scheduler_;
    const std::size_t participant_count_;
    /// Null if the helper tasks are on the deque. Declared before `context_`, so that it is
    /// released only after all helpers have completed.
    std::unique_ptr<ReplicatedTaskSlot, ReplicatedTaskSlot::SlotReleaser> slot_;
    StealableRanges ranges_;
    AlgorithmContext context_;
};

/// Runs a loop with stack storage for the ranges of `InlineParticipantCount` participants. A loop
/// with more participants uses the heap.
template <std::size_t InlineParticipantCount>
PTL_NOINLINE LoopCostEstimate run_with_inline_storage(Scheduler& scheduler,
                                                      const LoopPartitioner& partitioner,
                                                      std::size_t participant_count,
                                                      LoopBody body) {
    constexpr std::size_t size_bytes = InlineParticipantCount * StealableRanges::participant_bytes;
    alignas(cache_line_bytes) std::array<std::byte, size_bytes> storage;
    std::pmr::monotonic_buffer_resource memory(storage.data(), storage.size(),
                                               std::pmr::new_delete_resource());
    return ParallelLoop(scheduler, partitioner, participant_count, body, memory).run();
}

}  // namespace

std::size_t get_participant_count(Scheduler& scheduler, std::uint64_t item_count) noexcept {
    const auto count =
        std::min<std::uint64_t>(scheduler.get_idle_workers().get_worker_count(), item_count);
    return std::max<std::size_t>(static_cast<std::size_t>(count), 1);
}

void run_loop(Scheduler& scheduler, std::uint64_t item_count, std::size_t participant_count,
              LoopBody body, LoopHistory& history) {
    if (item_count == 0) return;
    const float old_cost_ns = history.item_cost_ns.load(std::memory_order_relaxed);
    const bool was_balanced = history.was_balanced.load(std::memory_order_relaxed);
    const auto run = is_nested_at_least(max_inline_nesting_depth)
                         ? run_with_inline_storage<1>
                         : run_with_inline_storage<max_inline_participant_count>;
    const LoopPartitioner partitioner(
        item_count, participant_count,
        {.item_cost = FloatNanoseconds(old_cost_ns), .is_balanced = was_balanced});
    const LoopCostEstimate measured = run(scheduler, partitioner, participant_count, body);

    // Other threads may be reading the history, so it is written only after a significant change.
    if (measured.is_balanced != was_balanced)
        history.was_balanced.store(measured.is_balanced, std::memory_order_relaxed);
    const float new_cost_ns = measured.item_cost.count();
    const bool has_risen = new_cost_ns > cost_tolerance_factor * old_cost_ns;
    const bool has_fallen = new_cost_ns != 0 && new_cost_ns < old_cost_ns / cost_tolerance_factor;
    // The estimate falls by at most half, because chunks that are too small cost less than chunks
    // that are too large.
    if (has_risen || has_fallen)
        history.item_cost_ns.store(std::max(new_cost_ns, old_cost_ns / 2),
                                   std::memory_order_relaxed);
}

}  // namespace PTL::detail
