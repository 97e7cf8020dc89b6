/// \file
/// The body of a `TaskGroup` task, which calls the user's function and stores its outcome.
#pragma once

#include "PTL/detail/tasks/GroupState.hh"
#include "PTL/detail/tasks/ResultSlot.hh"
#include "PTL/detail/tasks/TaskState.hh"

#include <cstdint>
#include <type_traits>
#include <utility>

namespace PTL::detail {

// A *sink* receives the outcome of one task, through either `set_value` or `set_empty`.

/// The sink for a group that has no results.
struct DiscardSink {
    template <class Value>
    void set_value(Value&& /*value*/) noexcept {}
    void set_empty() noexcept {}
};

/// The sink that writes to a `ResultSlot` of the group.
template <class T>
struct SlotSink {
    ResultSlot<T>* slot;

    template <class Value>
    PTL_INLINE void set_value(Value&& value) {
        static_assert(std::is_convertible_v<Value, T>,
                      "the task's result does not convert to the Arg type of its TaskGroup");
        slot->set_value(std::forward<Value>(value));
    }
    void set_empty() noexcept { slot->set_empty(); }
};

/// Calls `fn` and passes its result to `sink`. If that throws, records the exception in `group` and
/// leaves `sink` empty.
template <class Sink, class Fn>
PTL_INLINE void invoke_into_sink(GroupState& group, Sink& sink, Fn& fn) noexcept {
    try {
        sink.set_value(invoke_for_value(fn));
    } catch (...) {
        group.record_current_exception();
        sink.set_empty();
    }
}

/// The continuation of a task whose function returns a `Future<Value>`. It keeps the task pending
/// and its closure alive, without occupying a worker, until that future is ready.
template <class Sink, class StoredFn, class Value>
class SuspendedTask final : public FutureState {
public:
    SuspendedTask(GroupState& group, Sink sink, StoredFn fn) noexcept
        : FutureState(CompletionSource::inputs), group_(group), sink_(sink), fn_(std::move(fn)) {}

    /// Calls the function and subscribes to the future that it returns. If this throws, the sink is
    /// untouched and the caller must still destroy the closure.
    void invoke_and_suspend() {
        returned_future_ = FutureAccess::take_state(fn_.get()());
        sequence_number_ = group_.add_dynamic_dependency(*returned_future_);
        add_dependencies(returned_future_);
    }

private:
    void on_inputs_ready() noexcept override {
        auto take_value = [this]() -> decltype(auto) { return returned_future_->take_value(); };
        invoke_into_sink(group_, sink_, take_value);
        returned_future_ = {};
        fn_.destroy();
        if (sequence_number_ != 0) group_.remove_dynamic_dependency(sequence_number_);
        complete_group_task(group_);
    }

    GroupState* get_dependent_group() const noexcept override { return &group_; }

    GroupState& group_;
    Sink sink_;
    StoredFn fn_;
    IntrusivePtr<ValueState<Value>> returned_future_;
    std::uint64_t sequence_number_ = 0;
};

/// The `TaskEntry` body for a callable of type `Fn`. `Sink` is a base class so that `DiscardSink`
/// takes no space (the empty base optimization).
template <class Fn, class Sink>
class GroupTask : private Sink {
public:
    template <class Source>
    PTL_INLINE GroupTask(std::in_place_t tag, Source&& fn)
        : Sink(), fn_(tag, std::forward<Source>(fn)) {}

    Sink& get_sink() noexcept { return *this; }

    /// Destroys the closure of a task that will not be invoked.
    void destroy() noexcept { fn_.destroy(); }

    /// Runs the task unless `skip` is true, and destroys the closure or hands it to a
    /// `SuspendedTask`.
    PTL_INLINE void operator()(TaskScopePtr scope, bool skip) noexcept {
        if (PTL_UNLIKELY(skip)) {
            get_sink().set_empty();
        } else if constexpr (is_suspending) {
            if (try_suspend(GroupState::from_scope(scope))) return;
        } else {
            invoke_into_sink(GroupState::from_scope(scope), get_sink(), fn_.get());
        }
        destroy();
    }

private:
    using Value = typename TaskResult<Fn>::Type;
    using StoredFn =
        InlineCallable<Fn, TaskEntry::max_body_bytes - (std::is_empty_v<Sink> ? 0 : sizeof(Sink))>;

    /// A task that returns a future completes with that future, unless the group's argument type is
    /// the future itself. The future is then an ordinary result.
    static constexpr bool is_suspending =
        TaskResult<Fn>::is_future && !std::is_same_v<Sink, SlotSink<Future<Value>>>;

    /// Returns true if a `SuspendedTask` now owns the closure, and false after an exception.
    bool try_suspend(GroupState& group) noexcept {
        try {
            make_state<SuspendedTask<Sink, StoredFn, Value>>(group, get_sink(), fn_)
                ->invoke_and_suspend();
            return true;
        } catch (...) {
            group.record_current_exception();
            get_sink().set_empty();
            return false;
        }
    }

    StoredFn fn_;
};

}  // namespace PTL::detail
