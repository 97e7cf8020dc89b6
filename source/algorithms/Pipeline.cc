// See "Pipeline" in docs/architecture/algorithms.md.

#include "PTL/Cancelled.hh"
#include "PTL/detail/algorithms/AlgorithmContext.hh"
#include "PTL/detail/algorithms/PipelineDescriptor.hh"
#include "PTL/detail/os/Assert.hh"
#include "PTL/detail/support/JoinCounter.hh"
#include "algorithms/Tuning.hh"
#include "scheduler/Scheduler.hh"
#include "tasks/MultiTaskFuture.hh"

#include <algorithm>
#include <array>
#include <atomic>
#include <cstdint>
#include <exception>
#include <optional>
#include <stdexcept>
#include <utility>
#include <vector>

namespace PTL::detail {
namespace {

/// The entry of one token to one serial stage: a reusable join of two events. The token's item has
/// reached the stage, and the previous item has left it.
class SerialStageJoin {
public:
    /// Signals one of the two events. Returns true for the second, whose thread runs the stage.
    bool arrive() noexcept {
        if (!counter_.arrive()) return false;
        // Both events of the token's next item happen after this item has left the stage, so that
        // publishes the reset.
        counter_.reset(2);
        return true;
    }

private:
    JoinCounter<std::uint8_t> counter_{2};
};

/// The state of one item in flight. Item `n` uses token `n % token_count`. Any thread may signal
/// `joins`; the other fields belong to the one thread that is advancing the token.
struct alignas(cache_line_bytes) Token {
    std::uint64_t item_index;
    Token* next;  ///< The token of the next item.
    std::uint32_t token_index;
    std::uint32_t stage_index = 0;
    std::optional<StageResult> deferred_result;  ///< Set when `future` has completed.
    FutureStatePtr future;                       ///< What the current stage returned, if pending.
    std::array<SerialStageJoin, PipelineDescriptor::max_stage_count> joins;
};

/// One run of a token-based pipeline, as in oneTBB. A step is a token whose item may enter its
/// current stage, and each token is a sink that completes when it reaches the end of input.
///
/// The caller of `run_pipeline` creates the object and waits for it, and workers run the steps.
/// There is no lock: the joins pass a serial stage from each item to the next.
class Pipeline final : public MultiTaskFuture {
public:
    Pipeline(Scheduler& scheduler, const PipelineDescriptor& descriptor)
        : MultiTaskFuture(scheduler, {.origin = "a stage of a pipeline",
                                      .min_parallel_duration =
                                          min_parallel_item_duration / descriptor.stage_count,
                                      .throttles_short_steps = true}),
          descriptor_(descriptor),
          tokens_(descriptor.token_count) {
        PTL_ASSERT(!tokens_.empty() &&
                   descriptor.stage_count <= PipelineDescriptor::max_stage_count);
        for (std::uint32_t index = 0; index < tokens_.size(); ++index) {
            tokens_[index].item_index = tokens_[index].token_index = index;
            tokens_[index].next = &tokens_[(index + 1) % tokens_.size()];
            // All tokens have reached the source. Token 0 is spawned without its join.
            if (index != 0) tokens_[index].joins[0].arrive();
        }
        // The first item has no previous item to wait for.
        for (std::size_t stage_index = 1; stage_index < descriptor.stage_count; ++stage_index)
            tokens_[0].joins[stage_index].arrive();
    }

    /// Discards all items, and returns when no thread can access the `TypedPipeline` any more. A
    /// pipeline that has not started needs no wait, and later completes without running a step.
    void abort_run() noexcept {
        discard_items_from(0);
        if (is_started_or_aborted_.exchange(true)) wait_noexcept();
    }

private:
    void spawn_initial_steps(StepRunner& runner) noexcept override {
        if (is_started_or_aborted_.exchange(true)) return;
        add_sinks(tokens_.size());
        runner.spawn_step(tokens_.data());
    }

    /// Carries a token through as many stages as it can enter.
    void execute_step(StepRunner& runner, void* step) noexcept override {
        Token& token = *static_cast<Token*>(step);
        std::optional<StageResult> result = std::exchange(token.deferred_result, std::nullopt);
        while (advance_token(runner, token, result ? *result : run_stage(runner, token)))
            result.reset();
    }

    /// Runs the token's current stage, unless its item is discarded. If the result is `pending`,
    /// the caller no longer owns the token.
    PTL_INLINE StageResult run_stage(StepRunner& runner, Token& token) noexcept {
        if (PTL_UNLIKELY(token.item_index >= first_discarded_item_index_.load()))
            return discard_item(token);
        try {
            if (PTL_UNLIKELY(calling_group_ && calling_group_->is_cancelled())) throw Cancelled();
            const StageResult result = runner.invoke_user_code([&] {
                return get_stage(token).run_stage(descriptor_.typed_pipeline, token.token_index,
                                                  token.future);
            });
            if (PTL_UNLIKELY(result == StageResult::pending)) suspend_token(runner, token);
            return result;
        } catch (...) {
            return fail_item(token);
        }
    }

    /// Collects the stage's result when `token.future` is complete, and then spawns the token
    /// again.
    PTL_NOINLINE void suspend_token(StepRunner& runner, Token& token) noexcept {
        resume_step_after(runner, *token.future, [this, &token](StepRunner& resuming_runner) {
            try {
                token.deferred_result = get_stage(token).collect_result(
                    descriptor_.typed_pipeline, token.token_index, *token.future);
            } catch (...) {
                token.deferred_result = fail_item(token);
            }
            token.future = {};
            resuming_runner.spawn_step(&token);
        });
    }

    /// Moves `token` past its current stage, which produced `result`. After the last stage, the
    /// token returns to the source for a new item. Returns true if the caller must run the next
    /// stage, and false if the token is suspended, waits for the previous item, or is finished.
    PTL_INLINE bool advance_token(StepRunner& runner, Token& token, StageResult result) noexcept {
        if (PTL_UNLIKELY(result == StageResult::pending)) return false;
        if (PTL_UNLIKELY(result == StageResult::end_of_input)) {
            PTL_ASSERT(token.stage_index == 0, "only the source can reach the end of input");
            discard_items_from(token.item_index);
            runner.complete_sink();
            if (++finished_token_count_ != tokens_.size()) release_next_token(runner, token);
            return false;
        }
        if (get_stage(token).is_serial) release_next_token(runner, token);
        if (++token.stage_index == descriptor_.stage_count) {
            token.stage_index = 0;
            token.item_index += descriptor_.token_count;
        }
        return !get_stage(token).is_serial || token.joins[token.stage_index].arrive();
    }

    /// Signals that `token` has left its serial stage, and spawns the next token if that is
    /// waiting.
    PTL_INLINE static void release_next_token(StepRunner& runner, const Token& token) noexcept {
        if (token.next->joins[token.stage_index].arrive()) runner.spawn_step(token.next);
    }

    PTL_INLINE const StageVTable& get_stage(const Token& token) const noexcept {
        return descriptor_.stages[token.stage_index];
    }

    /// Destroys the token's values in place of running its stage. The token must still pass each
    /// remaining stage, because later tokens wait for it at the joins.
    PTL_NOINLINE StageResult discard_item(const Token& token) const noexcept {
        descriptor_.discard_item(descriptor_.typed_pipeline, token.token_index);
        return token.stage_index == 0 ? StageResult::end_of_input : StageResult::completed;
    }

    /// Records the current exception, and discards the token's item and all later ones.
    PTL_NOINLINE StageResult fail_item(const Token& token) noexcept {
        discard_items_from(token.item_index);
        record_exception(std::current_exception());
        return discard_item(token);
    }

    /// Lowers `first_discarded_item_index_` to `item_index`, unless it is already lower.
    void discard_items_from(std::uint64_t item_index) noexcept {
        std::uint64_t current = first_discarded_item_index_.load();
        while (item_index < current &&
               !first_discarded_item_index_.compare_exchange_weak(current, item_index))
            continue;
    }

    const PipelineDescriptor descriptor_;
    const GroupState* const calling_group_ = find_calling_group();
    std::vector<Token> tokens_;
    std::atomic<std::uint64_t> first_discarded_item_index_{UINT64_MAX};
    std::atomic<bool> is_started_or_aborted_{false};
    /// Only the token that is in the source stage accesses it.
    std::size_t finished_token_count_ = 0;
};

}  // namespace

std::size_t get_token_count(std::size_t max_in_flight) {
    if (max_in_flight == 0) {
        throw std::invalid_argument(
            "PTL: max_in_flight of parallel_pipeline is 0; allow at least 1 item in flight");
    }
    return std::min(max_in_flight, PipelineDescriptor::max_token_count);
}

void run_pipeline(ThreadPool* pool, const PipelineDescriptor& descriptor) {
    Scheduler& scheduler = resolve_scheduler(pool);
    scheduler.throw_if_from_parent_process();
    const auto pipeline = make_state<Pipeline>(scheduler, descriptor);
    pipeline->launch_run();
    try {
        pipeline->wait();
    } catch (...) {
        // Deadlock detection has ended the wait, and the stages are on the caller's stack.
        pipeline->abort_run();
        throw;
    }
    pipeline->take_value();  // Rethrows the first exception of a stage.
}

}  // namespace PTL::detail
