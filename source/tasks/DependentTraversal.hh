// Depth-first traversal of the futures that depend on a given future.
#pragma once

#include "PTL/detail/tasks/FutureState.hh"

#include <cstddef>
#include <cstdint>

namespace PTL::detail {

/// What `traverse_dependents` does after it has visited a state.
enum class VisitAction : std::uint8_t {
    descend,  ///< It continues with that state's dependents.
    skip,     ///< It continues without that state's dependents.
    stop,     ///< It returns.
};

enum class TraversalResult : std::uint8_t { exhausted, stopped, limit_reached };

/// Calls `visitor(FutureState&)`, which returns a `VisitAction`, for `root` and then for its
/// transitive dependents, at most `max_visit_count` times.
///
/// The caller must prevent `root` from completing, which keeps its dependents and their edges valid
/// too. A state is visited once for each path to it, unless the visitor skips repeats. A chain, or
/// a fan-out to states without dependents, needs no allocation.
template <class Visitor>
TraversalResult traverse_dependents(FutureState& root, Visitor visitor,
                                    std::size_t max_visit_count = SIZE_MAX) noexcept {
    using Edge = FutureState::Edge;
    SmallObjectVector<const Edge*> sibling_edges;  // Where to continue on each outer level.
    const Edge* next_edge = nullptr;
    FutureState* state = &root;
    for (std::size_t visit_count = 0; visit_count != max_visit_count; ++visit_count) {
        const VisitAction action = visitor(*state);
        if (action == VisitAction::stop) return TraversalResult::stopped;
        if (const Edge* const child_edge =
                action == VisitAction::descend ? state->get_newest_dependent_edge() : nullptr) {
            if (next_edge) sibling_edges.push_back(next_edge);
            next_edge = child_edge;
        } else if (!next_edge) {
            if (sibling_edges.empty()) return TraversalResult::exhausted;
            next_edge = sibling_edges.back();
            sibling_edges.pop_back();
        }
        state = next_edge->dependent;
        next_edge = next_edge->next;
    }
    return TraversalResult::limit_reached;
}

}  // namespace PTL::detail
