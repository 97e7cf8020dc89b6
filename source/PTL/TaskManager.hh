/// \file
/// `PTL::TaskManager`, from the PTL 3 interface.
#pragma once

#include "PTL/Task.hh"
#include "PTL/TaskGroup.hh"
#include "PTL/ThreadPool.hh"

#include <deque>  // rocprofiler-sdk uses std::deque without including it.

namespace PTL {
inline namespace v4 {

/// Submits tasks to one pool, through the interface of PTL 3. New code should call `PTL::async`.
///
/// \code
/// PTL::ThreadPool pool(4);
/// PTL::TaskManager manager(&pool);
/// int square = manager.async([](int x) { return x * x; }, 7)->get();
/// \endcode
class PTL_API TaskManager {
public:
    /// The type of a number of workers.
    using size_type = ThreadPool::size_type;

    /// Creates a manager for `pool`, or for the default pool if `pool` is null.
    ///
    /// If `manage_pool` is true and `pool` is not null, `finalize` stops the pool. The manager
    /// never deletes it.
    explicit TaskManager(ThreadPool* pool, bool manage_pool = true);

    /// Calls `finalize`.
    virtual ~TaskManager();

    /// A manager can be neither copied nor moved.
    TaskManager(const TaskManager&) = delete;
    TaskManager& operator=(const TaskManager&) = delete;

    /// Returns the oldest existing manager that the calling thread created with a non-null pool. If
    /// there is none, returns a manager for the default pool.
    static TaskManager* GetInstance();

    /// Returns the pool to which `async` submits.
    ThreadPool* thread_pool() const { return pool_ ? pool_ : &default_pool(); }

    /// Returns the number of workers in `thread_pool()`.
    size_type size() const { return thread_pool()->size(); }

    /// Calls `ThreadPool::destroy_threadpool` if the constructor was given a pool and `manage_pool`
    /// was true. Only the first call has an effect.
    void finalize();

    /// Submits a task that calls `fn(args...)`, and returns a `std::shared_ptr` to its
    /// `PackagedTask`.
    ///
    /// The task stores copies of `fn` and `args`. If `ExplicitResult` is given, as in
    /// `async<double>(fn)`, the result is converted to that type.
    template <class ExplicitResult = detail::Unit, class Fn, class... Args>
    auto async(Fn&& fn, Args&&... args) {
        using DeducedResult =
            std::decay_t<std::invoke_result_t<std::decay_t<Fn>&, std::decay_t<Args>...>>;
        using R = std::conditional_t<std::is_same_v<ExplicitResult, detail::Unit>, DeducedResult,
                                     ExplicitResult>;
        auto task = std::make_shared<PackagedTask<R, std::decay_t<Args>...>>(
            std::forward<Fn>(fn), std::forward<Args>(args)...);
        thread_pool()->add_task(task);
        return task;
    }

    /// Calls `group.exec(fn, args...)`. The task runs on the pool of `group`, not of this manager.
    template <class T, class Arg, std::intmax_t MaxDepth, class Fn, class... Args>
    void exec(TaskGroup<T, Arg, MaxDepth>& group, Fn&& fn, Args&&... args) {
        group.exec(std::forward<Fn>(fn), std::forward<Args>(args)...);
    }

private:
    ThreadPool* pool_;       ///< Null for the default pool.
    bool should_stop_pool_;  ///< Cleared by `finalize`.
};

}  // namespace v4
}  // namespace PTL
