/// \file
/// The interface between a `ThreadPool` and the threads of its back end.
#pragma once

#include "PTL/ThreadPool.hh"
#include "PTL/detail/os/Mutex.hh"
#include "PTL/detail/scheduler/ThreadContext.hh"
#include "pool/ThreadDataSlot.hh"
#include "scheduler/Scheduler.hh"

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <exception>
#include <functional>
#include <memory>
#include <set>
#include <string>
#include <thread>

namespace PTL::detail {

/// Supplies the threads that run a scheduler's workers.
///
/// This base class has the pool's size, its hooks, and the steps of resizing and shutdown that both
/// back ends share. `NativeThreadProvider` starts a thread for each worker, and `TbbThreadProvider`
/// runs workers on oneTBB's threads. docs/architecture/pools.md lists the steps in order.
///
/// A task may destroy its own `ThreadPool`, so the provider is reference-counted, and each thread
/// that works for it holds a reference.
///
/// Any thread may call the public functions. `resize_mutex_` serializes resizing and shutdown, and
/// is held while waiting for workers, so the pool's own threads never take it. `hooks_mutex_`
/// protects the three hooks, and is not held while one of them runs.
class ThreadProvider : public std::enable_shared_from_this<ThreadProvider> {
public:
    using Hook = std::function<void()>;
    /// Receives the index of the worker on whose thread it runs.
    using BindingHook = std::function<void(std::size_t)>;
    using ThreadIds = std::set<std::thread::id>;

    /// Starts no thread; `resize` does.
    ThreadProvider(std::shared_ptr<Scheduler> scheduler, ThreadPool::Config config);
    virtual ~ThreadProvider() = default;

    ThreadProvider(const ThreadProvider&) = delete;
    ThreadProvider& operator=(const ThreadProvider&) = delete;

    /// Returns the number of workers, or 0 if the pool is closed or was created before a fork.
    std::size_t get_size() const noexcept;

    /// Changes the number of workers to `worker_count`, and calls `stop` if that is 0. If it
    /// throws, the size is unchanged. Throws `std::logic_error` on one of the pool's own threads.
    void resize(std::size_t worker_count) PTL_EXCLUDES(resize_mutex_);

    /// Drains the pool and waits until its workers have exited. On one of the pool's own threads,
    /// and while a task runs `exit`, it only starts the draining.
    void stop() noexcept PTL_EXCLUDES(resize_mutex_);

    /// Calls `fn` once on each thread of the pool that is in `selected_threads`, or on all of them
    /// if that is null. Waits for the calls, and then rethrows the first exception.
    virtual void run_on_each_thread(const ThreadIds* selected_threads, const Hook& fn) = 0;

    void set_initializer(Hook initializer);
    void set_finalizer(Hook finalizer);
    /// Implements `set_worker_binding_hook`.
    void set_binding_hook(BindingHook binding_hook);

    /// Returns whether the calling thread is running a worker, a hook or a broadcast of any pool.
    static bool is_pool_thread() noexcept;

    bool uses_tbb() const noexcept { return config_.use_tbb; }
    bool is_creator_thread() const noexcept {
        return creator_thread_ == std::this_thread::get_id();
    }

protected:
    /// Marks the calling thread as one of a pool's threads, and installs its `ThreadData`, while it
    /// runs tasks or hooks of that pool.
    ///
    /// Scopes nest, because a oneTBB thread may work for one pool inside a task of another. The
    /// destructor restores the outer pool's state.
    class WorkerThreadScope {
    public:
        explicit WorkerThreadScope(const ThreadProvider& provider) noexcept;
        ~WorkerThreadScope();

        WorkerThreadScope(const WorkerThreadScope&) = delete;
        WorkerThreadScope& operator=(const WorkerThreadScope&) = delete;

        /// Sets `ThreadData::within_task`.
        void set_within_task(bool is_within_task) noexcept { data_.within_task = is_within_task; }

    private:
        const ThreadProvider* outer_provider_;
        DequeOwnerEnd* outer_deque_;
        Scheduler* outer_scheduler_;
        ThreadData data_;
        ThreadDataScope data_scope_{data_};
    };

    /// Adds or removes workers so that there are `worker_count`, which is not 0, and opens the pool
    /// if it is closed. If it throws, the number of workers is unchanged.
    virtual void set_size(std::size_t worker_count) PTL_REQUIRES(resize_mutex_) = 0;

    /// Blocks until the pool, which must be draining, has closed and all its workers have exited.
    virtual void wait_until_closed() noexcept PTL_REQUIRES(resize_mutex_) = 0;

    /// Returns the `worker_index` that `run_initializer` was given on the calling thread.
    virtual std::size_t get_caller_index() = 0;

    /// Returns the thread name of a worker, which counts from 1.
    static std::string format_worker_name(std::size_t worker_index) noexcept;

    /// Gives the calling thread the id, profiler name, CPU affinity and priority of worker
    /// `worker_index`. Does nothing on a thread that already has an id, as a oneTBB thread may.
    void configure_thread(std::size_t worker_index) const noexcept;

    /// Calls the binding hook with `worker_index`, and then the initializer. Returns the exception
    /// that either of them throws, or null.
    std::exception_ptr run_initializer(std::size_t worker_index) noexcept;

    /// Calls the finalizer, and passes its exception to the failure handler.
    void run_finalizer() noexcept;
    bool has_finalizer() noexcept;

    Scheduler& get_scheduler() const noexcept { return *scheduler_; }
    IdleWorkers& get_idle_workers() const noexcept { return scheduler_->get_idle_workers(); }

    // The `origin` arguments of `report_failure` for the exceptions of hooks.
    static constexpr const char* initializer_origin = "a worker's initializer";
    static constexpr const char* finalizer_origin = "a worker's finalizer";

    Mutex resize_mutex_;

private:
    /// Calls a copy of the member `hook` with `args`, so that another thread may replace the hook
    /// meanwhile. Returns the exception that it throws, or null.
    template <class Function, class... Args>
    std::exception_ptr run_hook(Function ThreadProvider::* hook, Args... args) noexcept
        PTL_EXCLUDES(hooks_mutex_);

    /// Writes the change of size to standard error if `Config::verbose` is positive.
    void log_resize(std::size_t old_size, std::size_t new_size) const noexcept;

    const std::shared_ptr<Scheduler> scheduler_;
    const std::thread::id creator_thread_ = std::this_thread::get_id();
    const std::uintmax_t creator_thread_id_;  ///< The `GetThreadId` of `creator_thread_`.
    std::atomic<std::size_t> size_{0};        ///< Written under `resize_mutex_`.

    Mutex hooks_mutex_;
    Hook initializer_ PTL_GUARDED_BY(hooks_mutex_);
    Hook finalizer_ PTL_GUARDED_BY(hooks_mutex_);
    BindingHook binding_hook_ PTL_GUARDED_BY(hooks_mutex_);

    const ThreadPool::Config config_;  ///< Its initializer and finalizer have been moved out.
};

/// Creates a provider that starts a thread for each worker.
std::shared_ptr<ThreadProvider> make_native_thread_provider(
    const std::shared_ptr<Scheduler>& scheduler, const ThreadPool::Config& config);

/// Creates a provider that uses oneTBB's threads. Throws `std::invalid_argument` in a build without
/// oneTBB, and `std::logic_error` in the forked child of a process that has created one.
std::shared_ptr<ThreadProvider> make_tbb_thread_provider(
    const std::shared_ptr<Scheduler>& scheduler, const ThreadPool::Config& config);

}  // namespace PTL::detail
