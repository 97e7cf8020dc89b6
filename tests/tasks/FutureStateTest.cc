// Unit tests of the building blocks of futures. They use no pool.

#include "PTL/detail/tasks/FutureState.hh"

#include "PTL/detail/tasks/ContinuationScopes.hh"
#include "PTL/detail/tasks/ExternalCompletion.hh"
#include "PTL/detail/tasks/TaskStatus.hh"
#include "tasks/ContinuationQueue.hh"
#include "tasks/DependentTraversal.hh"
#include "tests/harness/Harness.hh"

#include <chrono>
#include <string>
#include <utility>

namespace test {
namespace {

using PTL::detail::CompletionSource;
using PTL::detail::ContinuationQueue;
using PTL::detail::DeferContinuationsScope;
using PTL::detail::FlushContinuationsScope;
using PTL::detail::FutureState;
using PTL::detail::FutureStatePtr;
using PTL::detail::FutureStateVector;
using PTL::detail::make_state;
using PTL::detail::TaskStatus;
using PTL::detail::TraversalResult;
using PTL::detail::VisitAction;

/// A state that appends its name to a log, and completes, when its inputs are ready.
class LoggingState final : public FutureState {
public:
    LoggingState(char state_name, std::string& log) noexcept
        : FutureState(CompletionSource::inputs), name(state_name), log_(log) {}

    const char name;

private:
    void on_inputs_ready() noexcept override {
        log_ += name;
        complete();
    }

    std::string& log_;
};

/// Builds graphs of `LoggingState` below `root`.
class FutureGraphTest : public testing::Test {
protected:
    void TearDown() override {
        if (!root->is_ready()) root->complete();  // Pending dependents keep themselves alive.
    }

    FutureStatePtr add_dependent(char name, FutureStateVector inputs) {
        FutureStatePtr state = make_state<LoggingState>(name, completion_log);
        state->add_dependencies(std::move(inputs));
        return state;
    }

    /// Traverses from `root` and appends each name to `visit_log`. The visitor returns `action` for
    /// the state called `name`, and otherwise descends.
    TraversalResult traverse_graph(char name, VisitAction action, std::size_t limit = SIZE_MAX) {
        visit_log.clear();
        const auto visitor = [&](FutureState& state) {
            visit_log += static_cast<LoggingState&>(state).name;
            return visit_log.back() == name ? action : VisitAction::descend;
        };
        return traverse_dependents(*root, visitor, limit);
    }

    std::string completion_log;
    std::string visit_log;
    const FutureStatePtr root = make_state<LoggingState>('r', completion_log);
};

using ContinuationQueues = FutureGraphTest;
using DependentTraversal = FutureGraphTest;

TEST_F(ContinuationQueues, NotifyOldestDependentFirstAndDepthFirst) {
    add_dependent('b', {add_dependent('a', {root})});
    add_dependent('c', {root});
    EXPECT_EQ(completion_log, "");
    root->complete();
    EXPECT_EQ(completion_log, "abc");
}

TEST_F(ContinuationQueues, NotifyDependentOnceAfterLastInput) {
    const FutureStatePtr other_input = make_state<LoggingState>('o', completion_log);
    add_dependent('a', {root, other_input, root});
    root->complete();
    EXPECT_EQ(completion_log, "");
    other_input->complete();
    EXPECT_EQ(completion_log, "a");
}

TEST_F(ContinuationQueues, DrainLongChainWithoutRecursion) {
    constexpr std::size_t chain_length = 200'000;
    FutureStatePtr last = root;
    for (std::size_t i = 0; i < chain_length; ++i) last = add_dependent('a', {last});
    root->complete();
    EXPECT_EQ(completion_log.size(), chain_length);
}

TEST_F(ContinuationQueues, HoldEdgesOfDeferredStateUntilDrain) {
    add_dependent('a', {root});
    ContinuationQueue& queue = ContinuationQueue::get_for_current_thread();
    queue.defer_edges_of(*root);
    root->complete();
    EXPECT_EQ(completion_log, "");
    EXPECT_FALSE(queue.drain());
    EXPECT_EQ(completion_log, "a");
}

TEST_F(ContinuationQueues, DeferDependentsUntilOutermostScopeExits) {
    add_dependent('a', {root});
    {
        const DeferContinuationsScope outer_scope;
        {
            const DeferContinuationsScope inner_scope;
            root->complete();
            EXPECT_TRUE(root->is_ready());
        }
        EXPECT_EQ(completion_log, "");
    }
    EXPECT_EQ(completion_log, "a");
}

TEST_F(ContinuationQueues, FlushDeferredDependentsAndRestoreDeferral) {
    add_dependent('a', {root});
    EXPECT_FALSE(FlushContinuationsScope().is_inside_completion());
    const DeferContinuationsScope defer_scope;
    root->complete();
    {
        const FlushContinuationsScope flush_scope;
        EXPECT_TRUE(flush_scope.is_inside_completion());
        EXPECT_EQ(completion_log, "a");
        EXPECT_FALSE(ContinuationQueue::get_for_current_thread().is_draining());
    }
    EXPECT_TRUE(ContinuationQueue::get_for_current_thread().is_draining());
}

TEST_F(DependentTraversal, VisitsEachPathDepthFirst) {
    const FutureStatePtr left = add_dependent('a', {root});
    const FutureStatePtr right = add_dependent('b', {root});
    add_dependent('c', {left, right});
    EXPECT_EQ(traverse_graph('r', VisitAction::descend), TraversalResult::exhausted);
    EXPECT_EQ(visit_log, "rbcac");
}

TEST_F(DependentTraversal, SkipsOrStopsAsVisitorRequests) {
    add_dependent('a', {root});
    add_dependent('c', {add_dependent('b', {root})});
    EXPECT_EQ(traverse_graph('b', VisitAction::skip), TraversalResult::exhausted);
    EXPECT_EQ(visit_log, "rba");
    EXPECT_EQ(traverse_graph('c', VisitAction::stop), TraversalResult::stopped);
    EXPECT_EQ(visit_log, "rbc");
}

TEST_F(DependentTraversal, ReportsLimitOnlyIfStatesRemain) {
    add_dependent('b', {add_dependent('a', {root})});
    EXPECT_EQ(traverse_graph('r', VisitAction::descend, 2), TraversalResult::limit_reached);
    EXPECT_EQ(visit_log, "ra");
    EXPECT_EQ(traverse_graph('r', VisitAction::descend, 3), TraversalResult::exhausted);
}

TEST(TaskStatus, AllowsOneClaimForMatchingSchedulerOnly) {
    TaskStatus status;
    status.set_scheduler_id(7);
    EXPECT_FALSE(status.try_claim(7));
    status.mark_runnable(8);
    EXPECT_FALSE(status.is_runnable_on(7));
    EXPECT_FALSE(status.try_claim(7));
    EXPECT_TRUE(status.is_runnable_on(8));
    EXPECT_TRUE(status.try_claim(8));
    EXPECT_FALSE(status.try_claim(8));
    EXPECT_EQ(status.get_scheduler_id(), 8U);
}

TEST(TaskStatus, KeepsSchedulerIdAfterExclusiveClaim) {
    TaskStatus status;
    status.mark_runnable(7);
    EXPECT_TRUE(status.try_claim_exclusively());
    EXPECT_FALSE(status.try_claim_exclusively());
    EXPECT_EQ(status.get_scheduler_id(), 7U);
}

/// External work that completes only when a waiting thread polls it.
class PolledState final : public FutureState, public PTL::detail::ExternalCompletion {
public:
    PolledState() noexcept : FutureState(CompletionSource::device) {}

    ExternalCompletion* get_external_completion() noexcept override { return this; }
    std::chrono::nanoseconds get_spin_duration() const noexcept override { return 10us; }
    void poll_completion_inline() noexcept override { complete(); }
    const char* get_profile_label() const noexcept override { return "the test"; }
};

TEST(ExternalCompletion, IsPolledOnlyByWaitWithoutDeadline) {
    const auto state = make_state<PolledState>();
    EXPECT_FALSE(state->wait(std::chrono::steady_clock::now() + 1ms));
    EXPECT_TRUE(state->wait());
}

}  // namespace
}  // namespace test
