/// \file
/// `parallel_pipeline`: a bounded stream of items through serial and parallel stages.
#pragma once

#include "PTL/Cancelled.hh"
#include "PTL/detail/algorithms/TypedPipeline.hh"
#include "PTL/detail/support/IndexRange.hh"

#include <cstddef>
#include <cstdint>
#include <optional>
#include <utility>

namespace PTL {
inline namespace v4 {

/// Returns a pipeline stage that calls `fn` for one item at a time, in the source's order. If `fn`
/// returns a `Future`, the next item enters the stage when that future is complete.
template <class Fn>
detail::Stage<true, Fn> serial_stage(Fn fn) {
    return {std::move(fn)};
}

/// Returns a pipeline stage that calls `fn` for any number of items concurrently.
template <class Fn>
detail::Stage<false, Fn> parallel_stage(Fn fn) {
    return {std::move(fn)};
}

/// Returns a pipeline source that produces the integers in [`first`, `last`).
template <class First, class Last>
auto index_source(First first, Last last) {
    return [indices = detail::IndexRange(first, last), offset = std::uint64_t{0}]() mutable {
        return offset < indices.count ? std::optional(indices[offset++]) : std::nullopt;
    };
}

/// Passes each item of `source` through `stages` on `pool`, with at most `max_in_flight` items in
/// flight. Returns when all items have left the last stage.
///
/// \code
/// PTL::parallel_pipeline(pool, 8,
///     [&] { return read_frame(input); },   // A std::optional, empty at the end of input.
///     PTL::parallel_stage([](Frame frame) { return compress(frame); }),
///     PTL::serial_stage([&](const Packet& packet) { write(output, packet); }));
/// \endcode
///
/// Each stage receives the result of the previous one. A stage that returns `void` passes on its
/// own input, which it may modify through a reference. The source and each stage may return a
/// `Future`: no worker blocks on it, and the stage's input stays alive until it is complete.
///
/// If a stage throws, earlier items continue through all stages, later items are discarded, and the
/// exception is rethrown. In a task whose group is cancelled, the pipeline stops and throws
/// `Cancelled`. Throws `std::invalid_argument` if `max_in_flight` is 0.
template <class Source, class... Stages>
void parallel_pipeline(ThreadPool& pool, std::size_t max_in_flight, Source source,
                       Stages... stages) {
    detail::TypedPipeline(detail::get_token_count(max_in_flight), source, stages...).run(&pool);
}

/// Runs the pipeline on the calling worker's pool, or on the default pool if the caller is not a
/// worker.
template <class Source, class... Stages>
void parallel_pipeline(std::size_t max_in_flight, Source source, Stages... stages) {
    detail::TypedPipeline(detail::get_token_count(max_in_flight), source, stages...).run(nullptr);
}

}  // namespace v4
}  // namespace PTL
