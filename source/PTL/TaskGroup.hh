/// \file
/// `TaskGroup`: fork-join tasks whose results are folded in submission order.
#pragma once

#include "PTL/Future.hh"
#include "PTL/ThreadPool.hh"
#include "PTL/detail/support/Bind.hh"
#include "PTL/detail/tasks/FoldFunction.hh"
#include "PTL/detail/tasks/GroupState.hh"
#include "PTL/detail/tasks/GroupTask.hh"
#include "PTL/detail/tasks/OrderedResults.hh"

#include <cstdint>
#include <string_view>
#include <type_traits>
#include <utility>

namespace PTL {
inline namespace v4 {

/// A set of tasks that are waited for together, and whose results are folded in submission order.
///
/// \code
/// PTL::TaskGroup<long> total(std::plus<>{}, &pool);
/// for (const Page& page : pages) total.exec([&page] { return count_words(page); });
/// long word_count = total.join();
/// \endcode
///
/// `T` is the type that `join` returns, and `Arg` is the type that each task returns. `T` may be
/// void, and `Arg` may be void if `T` is. If `MaxDepth` is positive and the calling thread is
/// inside at least that many nested tasks, `exec` runs the task immediately instead of queueing it.
///
/// Any threads, including the group's own tasks, may call `exec`, `wait`, `cancel` and `pending`
/// concurrently. At the same time, at most one thread may call `join` or `clear`.
/// See "Task groups" in docs/tasks.md.
template <class T, class Arg = T, std::intmax_t MaxDepth = 0>
class TaskGroup {
    static_assert(std::is_void_v<T> || !std::is_void_v<Arg>,
                  "a TaskGroup with a non-void T needs a non-void Arg to fold");

    using Total = detail::StoredValue<T>;
    using Item = detail::StoredValue<std::decay_t<Arg>>;
    static constexpr bool has_results = !std::is_void_v<Arg>;

public:
    /// Creates a group whose `join` calls `fold` for each result, on the joining thread.
    ///
    /// The signature of `fold` is `T(T& total, Arg)` or `void(T& total, Arg)`. If `T` is void, it
    /// is `void(Arg)`, or `void()` for a callback that `join` calls once after all tasks.
    ///
    /// Tasks run on `pool`. If that is null, they run on the calling worker's pool, or on
    /// `default_pool()` if the caller is not a worker.
    // NOLINTNEXTLINE(modernize-type-traits): the check misreports `enable_if_t`.
    template <class FoldFn, class = std::enable_if_t<!std::is_convertible_v<FoldFn, ThreadPool*>>>
    PTL_INLINE TaskGroup(FoldFn&& fold, ThreadPool* pool = nullptr)
        : fold_(std::in_place, std::forward<FoldFn>(fold)),
          group_(detail::get_pool_scheduler(pool)) {}

    /// Creates a group of void tasks, with no fold, that run on `pool`. A null `pool` selects the
    /// calling worker's pool, or `default_pool()` if the caller is not a worker.
    PTL_INLINE TaskGroup(ThreadPool* pool) noexcept : group_(detail::get_pool_scheduler(pool)) {
        static_assert(!has_results, "a TaskGroup with results needs a fold, such as std::plus<>{}");
    }

    /// Creates a group of void tasks, as `TaskGroup(nullptr)` does.
    PTL_INLINE TaskGroup() noexcept : TaskGroup(nullptr) {}

    /// A group cannot be copied or moved, because its tasks refer to it.
    TaskGroup(const TaskGroup&) = delete;
    /// A group cannot be assigned.
    TaskGroup& operator=(const TaskGroup&) = delete;

    /// Waits for all tasks and discards their results. Passes an exception that no `join` has
    /// thrown to the failure handler. Aborts if one of the group's own tasks calls it.
    PTL_INLINE ~TaskGroup() = default;

    /// Queues a task that calls `fn(args...)`. `fn` and `args` are copied or moved as by
    /// `std::thread`; use `std::ref` to pass a reference. If this throws, the task does not run.
    ///
    /// If `fn` returns a `Future`, the task completes when that future does, with its result. The
    /// worker runs other tasks in the meantime, and `fn` with its captures stays alive until then.
    template <class Fn, class... Args>
    PTL_INLINE void exec(Fn&& fn, Args&&... args) {
        spawn_task(detail::bind_arguments(std::forward<Fn>(fn), std::forward<Args>(args)...));
    }

    /// A synonym for `exec`.
    template <class Fn, class... Args>
    PTL_INLINE void run(Fn&& fn, Args&&... args) {
        exec(std::forward<Fn>(fn), std::forward<Args>(args)...);
    }

    /// Waits until all tasks are complete, and keeps their results and exception for `join`.
    ///
    /// If one of the group's own tasks calls it, it returns when each other task is complete or is
    /// also waiting for the group. Throws `std::logic_error` if it detects a deadlock.
    PTL_INLINE void wait() { group_.wait(); }

    /// Waits for all tasks, folds their results into `initial` in submission order, and returns it.
    ///
    /// If tasks threw, this discards the results and rethrows the exception that was thrown first.
    /// In both cases the group is empty afterwards and can be reused. Throws `std::logic_error` if
    /// one of the group's own tasks calls it, or if it detects a deadlock.
    PTL_INLINE T join(Total initial = {}) {
        if constexpr (has_results) {
            try {
                group_.join();
                results_.consume_results(group_,
                                         [&](Item& item) { fold_.fold_item(initial, item); });
            } catch (...) {
                if (!group_.is_caller_inside()) results_.discard_results(group_);
                throw;
            }
        } else {
            group_.join();
        }
        if constexpr (std::is_void_v<T>) {
            fold_.finish_fold();
        } else {
            return initial;
        }
    }

    /// Waits for all tasks, and discards their results without folding them. Passes a task's
    /// exception to the failure handler. Throws `std::logic_error` in the same cases as `join`.
    void clear() {
        group_.clear();
        if constexpr (has_results) results_.discard_results(group_);
    }

    /// Skips the tasks that have not started, and those that are submitted before the next `wait`
    /// or `join` returns. A skipped task has no result. Running tasks are not interrupted.
    void cancel() noexcept { group_.cancel(); }

    /// Returns true from `cancel` until the next `wait` or `join` returns. A long task can poll it
    /// to stop early.
    bool is_cancelled() const noexcept { return group_.is_cancelled(); }

    /// Returns the number of incomplete tasks. It is an estimate while tasks start or complete.
    std::intmax_t pending() const noexcept { return group_.estimate_pending_count(); }

    /// Sets the name that labels each task in profiles, and the group in failure reports.
    /// Call it before `exec`.
    void set_name(std::string_view name) { group_.set_name(name); }

    /// Returns the pool that runs the tasks. Returns null after `set_pool(nullptr)`, which an
    /// application can use to mark a group as closed.
    ThreadPool* pool() const { return group_.get_pool(); }

    /// Waits for all tasks, and then sends later tasks to `pool`, or to `default_pool()` if `pool`
    /// is null. No other thread may use the group during the call.
    void set_pool(ThreadPool* pool) {
        group_.wait();
        group_.rebind_scheduler(detail::get_pool_scheduler(pool));
    }

private:
    template <class Fn>
    PTL_INLINE void spawn_task(Fn&& fn) {
        using Sink = std::conditional_t<has_results, detail::SlotSink<Item>, detail::DiscardSink>;
        detail::GroupTask<std::decay_t<Fn>, Sink> task(std::in_place, std::forward<Fn>(fn));
        if constexpr (has_results) {
            try {
                task.get_sink().slot = &results_.reserve_slot(group_);
            } catch (...) {
                task.destroy();
                throw;
            }
        }
        if constexpr (MaxDepth > 0) {
            if (detail::is_nested_at_least(MaxDepth)) return group_.execute_inline(task);
        }
        group_.spawn_task(task);
    }

    detail::FoldFunction<Total, Item> fold_;
    std::conditional_t<has_results, detail::OrderedResults<Item>, detail::Unit> results_;
    /// Declared last, so that its destructor waits for the tasks before the results are destroyed.
    detail::GroupState group_;
};

}  // namespace v4
}  // namespace PTL
