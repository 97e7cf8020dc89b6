// The interface between the two halves of a pipeline: `TypedPipeline`, which knows the stages'
// types, and the compiled `Pipeline`, which schedules them.
#pragma once

#include "PTL/ThreadPool.hh"
#include "PTL/detail/tasks/FutureState.hh"

#include <cstddef>

namespace PTL::detail {

/// The outcome of one stage for one item.
enum class StageResult {
    completed,     ///< The item may enter the next stage.
    pending,       ///< The stage has returned a future.
    end_of_input,  ///< The source has no more items.
};

/// The type-erased operations of one stage. `pipeline` is the `TypedPipeline`, and `token_index`
/// selects one of the items in flight.
struct StageVTable {
    bool is_serial;
    /// Calls the stage's callable. If it returns `pending`, it has set `future`, and
    /// `collect_result` must be called when that future is complete.
    StageResult (*run_stage)(void* pipeline, std::size_t token_index, FutureStatePtr& future);
    /// Takes the stage's value from `future`, or rethrows its exception. Null for a stage that
    /// returns no future.
    StageResult (*collect_result)(void* pipeline, std::size_t token_index, FutureState& future);
};

/// A pipeline with its types erased.
struct PipelineDescriptor {
    static constexpr std::size_t max_stage_count = 32;
    static constexpr std::size_t max_token_count = 16'384;

    void* typed_pipeline;
    const StageVTable* stages;  ///< The source is stage 0.
    std::size_t stage_count;
    std::size_t token_count;
    /// Destroys the values of an item that will not pass the last stage.
    void (*discard_item)(void* pipeline, std::size_t token_index) noexcept;
};

/// Returns `max_in_flight`, limited to `max_token_count`. Throws `std::invalid_argument` for 0.
PTL_API std::size_t get_token_count(std::size_t max_in_flight);

/// Runs the pipeline on `pool`, or on the caller's default pool if `pool` is null, and rethrows its
/// first exception. When it returns or throws, no thread uses `descriptor.typed_pipeline`.
PTL_API void run_pipeline(ThreadPool* pool, const PipelineDescriptor& descriptor);

}  // namespace PTL::detail
