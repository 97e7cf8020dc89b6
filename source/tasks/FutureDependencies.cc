// A future as a node of the dependency graph: its inputs, its dependents and its completion.

#include "PTL/Failure.hh"
#include "PTL/detail/os/Mutex.hh"
#include "PTL/detail/tasks/FutureState.hh"
#include "os/CpuHints.hh"
#include "scheduler/Scheduler.hh"
#include "support/WaitTable.hh"
#include "tasks/ContinuationQueue.hh"
#include "tasks/DependentTraversal.hh"
#include "tasks/wait/CrossPoolDependencies.hh"

namespace PTL::detail {

FutureState::FutureState(CompletionSource source) noexcept
    : TaskScope(),
      depends_on_pool_task_(source == CompletionSource::pool),
      depends_on_promise_(source == CompletionSource::promise) {}

FutureState::~FutureState() {
    if (exception_ && !is_exception_observed_.load()) report_failure("a future", exception_);
}

void FutureState::complete(std::exception_ptr exception) noexcept {
    PTL_ASSERT(!is_ready(), "a future completes only once");
    exception_ = std::move(exception);
    // Every waiter and dependent holds a reference, so a sole owner has nobody to notify. Acquire
    // pairs with the decrement in `release_reference`, and release with the load in `is_ready`.
    if (reference_count_.load(std::memory_order_acquire) == 1)
        return dependents_.store(this, std::memory_order_release);

    auto* const edges = static_cast<Edge*>(dependents_.exchange(this));
    notify_waiters(static_cast<const TaskScope*>(this));
    if (edges) ContinuationQueue::get_for_current_thread().push_edges(*this, edges);
}

void FutureState::throw_exception() {
    PTL_ASSERT(has_exception());
    std::rethrow_exception(take_exception());
}

void FutureState::prefetch_for_completion(const FutureStateVector& states) noexcept {
    constexpr std::size_t typical_state_bytes = sizeof(FutureState) + cache_line_bytes;
    for (const FutureStatePtr& state : states)
        os::prefetch_for_write(state.get(), typical_state_bytes);
    for (const FutureStatePtr& state : states) {
        // An edge is usually the `inline_input_` of its dependent, so the dependent's address
        // follows without a load from the edge. A wrong guess only wastes the prefetch.
        const auto* const edge = static_cast<const char*>(state->dependents_.load());
        const auto edge_offset = reinterpret_cast<const char*>(&state->inline_input_) -
                                 reinterpret_cast<const char*>(state.get());
        if (edge) os::prefetch_for_write(edge - edge_offset, typical_state_bytes);
    }
}

void FutureState::add_dependencies(FutureStateVector inputs) noexcept {
    if (inputs.size() == 1) return add_dependencies(std::move(inputs.front()));
    {
        const LockGuard lock(inputs_lock_);
        external_inputs_.reserve(inputs.size());
        for (FutureStatePtr& input : inputs)
            external_inputs_.push_back({.input = std::move(input), .dependent = this});
    }
    link_input_edges();
}

void FutureState::add_dependencies(FutureStatePtr input) noexcept {
    {
        const LockGuard lock(inputs_lock_);
        inline_input_ = {.input = std::move(input), .dependent = this};
    }
    link_input_edges();
}

template <class Visitor>
void FutureState::for_each_input(Visitor visitor) {
    if (inline_input_.input) visitor(inline_input_);
    for (Edge& edge : external_inputs_) visitor(edge);
}

void FutureState::link_input_edges() noexcept {
    PTL_ASSERT(pending_input_count_.get_pending_count() == 0, "earlier inputs are still pending");
    bool has_pending_pool_input = false;
    std::size_t input_count = 0;
    const std::uint64_t scheduler_id = task_status_.get_scheduler_id();
    for_each_input([&](const Edge& edge) {
        FutureState& input = *edge.input;
        if (input.depends_on_pool_task() && !input.is_ready()) {
            has_pending_pool_input = true;
            // The scheduler id of external work is that of one dependency, and another pool may be
            // the one that launches it.
            has_cross_pool_input_ |=
                scheduler_id != 0 && (input.task_status_.get_scheduler_id() != scheduler_id ||
                                      input.get_external_completion());
        }
        ++input_count;
    });
    if (PTL_UNLIKELY(has_cross_pool_input_)) register_cross_pool_dependency(*this, scheduler_id);

    add_reference();  // The last call of `decrement_pending_inputs` adopts it.
    // The extra count is this function's, so that no input can release the edges during the loop.
    // `try_add_dependent` publishes the counter.
    pending_input_count_.reset(input_count + 1);
    for_each_input([this](Edge& edge) {
        if (!edge.input->try_add_dependent(edge)) {
            pending_input_count_.arrive_not_last();
        } else if (edge.input->depends_on_promise_.load()) {
            mark_promise_dependency();
        }
    });
    // A worker that waits for this state may now have to run the task of an input.
    if (has_pending_pool_input) notify_waiters(&work_available_key);
    if (FutureStatePtr continuation = decrement_pending_inputs())
        continuation.detach()->enqueue_continuation();
}

void FutureState::list_unready_inputs(FutureStateVector& inputs) {
    const LockGuard lock(inputs_lock_);
    for_each_input([&](const Edge& edge) {
        if (!edge.input->is_ready()) inputs.push_back(edge.input);
    });
}

void FutureState::propagate_scheduling_info(const FutureState& input) noexcept {
    if (!depends_on_pool_task_ && input.depends_on_pool_task_) depends_on_pool_task_ = true;
    if (task_status_.get_scheduler_id() == 0)
        task_status_.set_scheduler_id(input.task_status_.get_scheduler_id());
}

bool FutureState::try_add_dependent(Edge& edge) noexcept {
    void* newest = dependents_.load();
    do {
        if (newest == get_ready_sentinel()) return false;
        edge.next = static_cast<Edge*>(newest);
    } while (!dependents_.compare_exchange_weak(newest, &edge));
    return true;
}

void FutureState::mark_promise_dependency() noexcept {
    // The extra count of `link_input_edges` prevents this state from completing, as the traversal
    // requires. A GPU work item can complete regardless, but has no dependents yet.
    RetryingVector<FutureState*> pending_roots;
    const auto mark_state = [&](FutureState& state) {
        if (state.depends_on_promise_.exchange(true)) return VisitAction::skip;
        if (state.is_pending_continuation_.exchange(false)) {
            Scheduler::visit_by_id(state.task_status_.get_scheduler_id(), [](Scheduler* scheduler) {
                if (scheduler) scheduler->remove_pending_continuation();
            });
        }
        if (FutureState* const dependent = state.get_dependent_future())
            pending_roots.push_back(dependent);
        return VisitAction::descend;
    };
    traverse_dependents(*this, mark_state);
    while (!pending_roots.empty()) {
        FutureState& root = *pending_roots.back();
        pending_roots.pop_back();
        traverse_dependents(root, mark_state);
    }
}

void FutureState::propagate_input_exception(FutureState& input) noexcept {
    if (propagates_input_exception_ && !exception_) exception_ = input.take_exception();
}

FutureStatePtr FutureState::decrement_pending_inputs() noexcept {
    if (!pending_input_count_.arrive()) return {};
    pending_input_count_.reset(0);  // `throw_if_dependency_cycle` reads the count as a hint.
    if (depends_on_promise_.load()) depends_on_promise_.store(false);
    if (PTL_UNLIKELY(std::exchange(has_cross_pool_input_, false)))
        unregister_cross_pool_dependency(*this);
    FutureStatePtr self = FutureStatePtr::adopt(this);  // The reference of `link_input_edges`.
    for_each_input([this](const Edge& edge) { propagate_input_exception(*edge.input); });
    {
        // Releasing an input can run the application's destructors, so the inputs outlive the lock.
        std::pair<FutureStatePtr, SmallObjectVector<Edge>> removed_inputs;
        const LockGuard lock(inputs_lock_);
        removed_inputs = {std::move(inline_input_.input), std::move(external_inputs_)};
    }
    if (std::exchange(has_deferred_task_, false)) return self;
    on_inputs_ready();
    return {};
}

}  // namespace PTL::detail
