/// \file
/// `PTL::ThreadPool` and the default pool.
#pragma once

#include "PTL/ConsumeParameters.hh"
#include "PTL/ThreadData.hh"
#include "PTL/VTask.hh"
#include "PTL/VUserTaskQueue.hh"
#include "PTL/detail/scheduler/DefaultScheduler.hh"

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <set>
#include <thread>
#include <type_traits>

namespace PTL::detail {

class Scheduler;
class ThreadProvider;

/// Returns the scheduler of `pool`, or null if `pool` is null.
inline Scheduler* get_pool_scheduler(const ThreadPool* pool) noexcept;

/// Returns the scheduler of `pool`, or `get_current_scheduler()` if `pool` is null.
inline Scheduler& resolve_scheduler(const ThreadPool* pool) {
    return pool ? *get_pool_scheduler(pool) : get_current_scheduler();
}

/// Removes an overload without a pool parameter from overload resolution if `T`, the type of its
/// first argument, is a `ThreadPool`.
template <class T>
using EnableIfNotPool = std::enable_if_t<!std::is_base_of_v<ThreadPool, std::decay_t<T>>>;

/// Calls `hook(worker_index)` on each current worker of `pool`, and waits for those calls. Each
/// worker that starts later calls `hook` before the initializer. It replaces any previous hook.
PTL_API void set_worker_binding_hook(ThreadPool& pool, std::function<void(std::size_t)> hook);

/// Drains and stops the default pool if the library created it, directly or through
/// `TaskRunManager::GetInstance`. Exit handlers call this; it may be called repeatedly.
PTL_API void stop_default_pool() noexcept;

}  // namespace PTL::detail

namespace PTL {
inline namespace v4 {

/// A set of worker threads that run the tasks of groups, futures and algorithms.
///
/// \code
/// PTL::ThreadPool pool(4);
/// int answer = PTL::async(pool, [] { return 42; }).get();
/// \endcode
///
/// A pool without workers runs each task immediately, on the thread that submits it. That is a pool
/// of size 0, one that has not started, or one after `destroy_threadpool`.
///
/// Any thread may call the member functions. In a forked child, a pool that the parent created has
/// size 0, and throws `std::logic_error` when it is given work or workers.
class PTL_API ThreadPool {
public:
    /// The type of a number of workers.
    using size_type = std::size_t;
    /// Maps the index of a worker, which starts at 0, to the number of a CPU.
    using affinity_func_t = std::function<std::intmax_t(std::intmax_t)>;
    /// The type of `Config::initializer`.
    using initialize_func_t = std::function<void()>;
    /// The type of `Config::finalizer`.
    using finalize_func_t = std::function<void()>;

    /// The maximum number of workers in a pool.
    static constexpr size_type max_size = 4096;

    /// The options of a pool. It is an aggregate whose fields have the same order as in PTL 3.
    ///
    /// \code
    /// PTL::ThreadPool::Config config;
    /// config.pool_size = 8;
    /// config.use_affinity = true;
    /// PTL::ThreadPool pool(config);
    /// \endcode
    struct Config {
        /// If true, the constructor starts the workers. Otherwise `initialize_threadpool` does.
        bool init = true;
        /// If true, the workers run on oneTBB's threads. docs/onetbb.md lists what then differs.
        bool use_tbb = false;
        /// If true, each worker is pinned to the CPU that `set_affinity` returns for it.
        bool use_affinity = false;
        /// If greater than 0, each change of the pool's size writes a line to standard error.
        int verbose = 0;
        /// The nice value of the workers. 0 leaves it unchanged, and so does a positive value that
        /// is less than the inherited one.
        int priority = 0;
        /// The number of workers.
        size_type pool_size = get_default_size();
        /// Exists for PTL 3 programs. The pool neither uses nor deletes the queue.
        VUserTaskQueue* task_queue = nullptr;
        /// Returns the CPU for a worker index. If the system rejects that CPU, the error goes to
        /// the failure handler, and the worker runs unpinned.
        affinity_func_t set_affinity = affinity_functor();
        /// Runs on each worker before its first task. If it throws, the call that started the
        /// worker rethrows the exception.
        initialize_func_t initializer = nullptr;
        /// Runs on each worker after its last task. Its exception goes to the failure handler.
        finalize_func_t finalizer = nullptr;
    };

    /// Totals over all current and former workers of a pool.
    struct Counters {
        /// The number of tasks that were run, which excludes skipped ones. Each graph node and each
        /// call of a pipeline stage counts as one task.
        std::uint64_t tasks = 0;
        /// The number of tasks that one worker has stolen from another.
        std::uint64_t steals = 0;
        /// The time spent searching for tasks or sleeping, including inside waits.
        std::chrono::nanoseconds idle_time{0};
    };

    /// Starts `get_default_size()` workers, with the default `Config`.
    ThreadPool();

    /// Starts `worker_count` workers. The other options have their defaults.
    explicit ThreadPool(size_type worker_count);

    /// Creates a pool with the options in `config`.
    ///
    /// Returns when all workers have started and have run the initializer. If a thread cannot start
    /// or an initializer throws, it joins the threads that did start and throws.
    explicit ThreadPool(const Config& config);

    /// Calls `destroy_threadpool`.
    ~ThreadPool();

    /// A pool can be neither copied nor moved.
    ThreadPool(const ThreadPool&) = delete;
    ThreadPool& operator=(const ThreadPool&) = delete;

    /// Returns the number of workers.
    size_type size() const noexcept;

    /// Returns true if the pool has at least one worker.
    bool is_alive() const noexcept { return size() != 0; }

    /// Returns `is_alive()`.
    bool is_initialized() const noexcept { return is_alive(); }

    /// Returns true if the pool was created with `Config::use_tbb`.
    bool is_tbb_threadpool() const noexcept;

    /// Returns true if the calling thread created the pool.
    bool is_main() const noexcept;

    /// Returns the current totals. It may be called while tasks are running.
    Counters counters() const noexcept;

    /// Submits `task`, which is a `PackagedTask` or an object of the application's own subclass of
    /// `VTask`. Throws `std::invalid_argument` if `task` is null.
    void add_task(const std::shared_ptr<VTask>& task);

    /// Calls `fn()` once on each worker, concurrently, and returns when all calls have returned.
    ///
    /// Each worker calls `fn` as soon as its current task completes, before any queued task. If
    /// calls throw, this function rethrows the first exception.
    ///
    /// If the caller is a task, a worker that is waiting also calls `fn` during its wait, because
    /// it may be waiting for the caller.
    ///
    /// \code
    /// pool.execute_on_all_threads([] { thread_local_cache.clear(); });
    /// \endcode
    template <class Fn>
    void execute_on_all_threads(Fn&& fn) {
        execute_on_threads(nullptr, [&fn] { fn(); });
    }

    /// Calls `fn()` once on each worker whose thread is in `threads`, in the manner of
    /// `execute_on_all_threads`. Other ids in `threads` are ignored.
    template <class Fn>
    void execute_on_specific_threads(const std::set<std::thread::id>& threads, Fn&& fn) {
        execute_on_threads(&threads, [&fn] { fn(); });
    }

    /// Starts or stops workers until there are `worker_count`. Tasks may be running meanwhile.
    ///
    /// A worker that stops completes its current task first. `resize(0)` is equivalent to
    /// `destroy_threadpool()`. If a new worker cannot start or its initializer throws, this
    /// function throws and the size is unchanged.
    ///
    /// Throws `std::invalid_argument` if `worker_count` exceeds `max_size`, and `std::logic_error`
    /// if one of the pool's own tasks calls it with a `worker_count` other than 0.
    void resize(size_type worker_count);

    /// Calls `resize(worker_count)`, and returns `size()`.
    size_type initialize_threadpool(size_type worker_count);

    /// Runs all queued tasks and the tasks that those submit, stops the workers, and returns 0.
    ///
    /// If one of the pool's own tasks calls it, it returns immediately, and the pool stops when all
    /// tasks have completed. It may be called repeatedly, and `resize` starts the pool again.
    size_type destroy_threadpool();

    /// Replaces `Config::initializer` for the workers that start after this call.
    void set_initialization(initialize_func_t initializer);

    /// Replaces `Config::finalizer` for the workers that stop after this call.
    void set_finalization(finalize_func_t finalizer);

    /// Returns the id of the calling thread.
    ///
    /// The first thread that needs an id gets 0. If the creator of a pool has id C, its N workers
    /// have the ids C + 1 to C + N, so the workers of two pools may have equal ids.
    static std::uintmax_t get_this_thread_id() noexcept;

    /// Returns a reference to the default of `Config::set_affinity`.
    ///
    /// That function assigns the allowed CPUs round-robin across all pools, starting with one CPU
    /// of each physical core.
    static affinity_func_t& affinity_functor();

    /// Returns the size of a pool whose size is not given. docs/settings.md has the rules. Throws
    /// `std::invalid_argument` if `PTL_NUM_THREADS` or a launcher's variable is invalid.
    static size_type get_default_size();

    /// Makes `get_default_size` return `worker_count`, or removes that setting if `worker_count` is
    /// 0. Throws `std::invalid_argument` if it exceeds `max_size`.
    static void set_default_size(size_type worker_count);

private:
    friend detail::Scheduler* detail::get_pool_scheduler(const ThreadPool* pool) noexcept;
    friend void detail::set_worker_binding_hook(ThreadPool& pool,
                                                std::function<void(std::size_t)> hook);

    /// Calls `fn` on each worker in `selected_threads`, or on all workers if that is null.
    void execute_on_threads(const std::set<std::thread::id>* selected_threads,
                            const std::function<void()>& fn);

    std::shared_ptr<detail::Scheduler> scheduler_;
    std::shared_ptr<detail::ThreadProvider> provider_;
};

/// Returns the pool for work that an external thread submits without naming a pool.
///
/// That is the pool of the master `TaskRunManager` if there is a master, and otherwise a pool that
/// the library owns and drains when the program exits. Either one starts on first use.
PTL_API ThreadPool& default_pool();

}  // namespace v4
}  // namespace PTL

inline PTL::detail::Scheduler* PTL::detail::get_pool_scheduler(const ThreadPool* pool) noexcept {
    return pool ? pool->scheduler_.get() : nullptr;
}
