// Detection of a task that returns a future which depends on that task. No thread blocks in such a
// deadlock, so the detector for waits cannot find it.

#include "PTL/detail/os/Mutex.hh"
#include "PTL/detail/tasks/FutureState.hh"
#include "tasks/DependentTraversal.hh"
#include "tasks/Tuning.hh"

#include <algorithm>
#include <optional>
#include <stdexcept>

namespace PTL::detail {
namespace {

/// Visits up to `max_visit_count` transitive dependents of `root` in search of `target`. Returns
/// whether it is among them, or `std::nullopt` if the limit was reached first.
std::optional<bool> search_dependents(FutureState& root, const FutureState& target,
                                      std::size_t max_visit_count) noexcept {
    const auto stop_at_target = [&](const FutureState& state) {
        return &state == &target ? VisitAction::stop : VisitAction::descend;
    };
    const TraversalResult result = traverse_dependents(root, stop_at_target, max_visit_count);
    if (result == TraversalResult::limit_reached) return std::nullopt;
    return result == TraversalResult::stopped;
}

}  // namespace

std::optional<bool> FutureState::search_inputs(const FutureState& target,
                                               std::size_t max_edge_count) {
    // Unlike dependents, inputs can complete at any time, so the queue holds references. An input
    // without pending inputs of its own is not queued, so most searches allocate nothing.
    FutureStateVector queue;
    std::size_t edge_count = 0;
    const auto follow_edge = [&](const Edge& edge) {
        if (edge.input.get() == &target ||
            edge.input->pending_input_count_.get_pending_count() != 0)
            queue.push_back(edge.input);
    };
    FutureState* state = this;
    for (std::size_t next_index = 0; state != &target; state = queue[next_index++].get()) {
        const LockGuard lock(state->inputs_lock_);
        edge_count += std::max<std::size_t>(state->external_inputs_.size(), 1);
        if (edge_count > max_edge_count) return std::nullopt;
        if (state->inline_input_.input) follow_edge(state->inline_input_);
        std::ranges::for_each(state->external_inputs_, follow_edge);
        if (next_index == queue.size()) return false;
    }
    return true;
}

void FutureState::throw_if_dependency_cycle(FutureState& returned) {
    if (&returned != this && returned.pending_input_count_.get_pending_count() == 0) return;

    // Either search alone decides the question if it is exhaustive. Alternating between them makes
    // the cost proportional to the smaller graph: a link of a long chain has many dependents, but
    // usually returns a future with few inputs. The upper limit is for N tasks that all have both N
    // dependents and N inputs, which would otherwise take quadratic time.
    std::optional<bool> has_cycle;
    for (std::size_t limit = tuning::initial_cycle_search_size;
         !has_cycle.has_value() && limit <= tuning::max_deadlock_search_size;
         limit *= tuning::cycle_search_growth_factor) {
        has_cycle = returned.search_inputs(*this, limit);
        if (!has_cycle.has_value()) has_cycle = search_dependents(*this, returned, limit);
    }
    if (!has_cycle.value_or(false)) return;
    throw std::logic_error(
        "PTL: deadlock: a task returned a Future that depends on the task itself. Return a Future "
        "that was not derived from the task's own Future through then, after or when_all.");
}

}  // namespace PTL::detail
