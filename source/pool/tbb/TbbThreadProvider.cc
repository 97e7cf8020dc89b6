// The oneTBB back end. See "The oneTBB back end" in docs/architecture/pools.md.

#include "PTL/Failure.hh"
#include "PTL/detail/os/Mutex.hh"
#include "pool/ThreadProvider.hh"
#include "pool/tbb/TbbBroadcast.hh"
#include "scheduler/Worker.hh"
#include "tasks/WorkerLoop.hh"
#include "tasks/wait/WorkerExitWait.hh"

#include <tbb/task_arena.h>

#include <algorithm>
#include <deque>
#include <map>
#include <stdexcept>
#include <vector>

namespace PTL::detail {
namespace {

/// Runs the workers of a pool on oneTBB's threads (M:N scheduling).
///
/// A worker that has work runs as a task in a `tbb::task_arena`. Where a native worker would block,
/// it returns from that task, which releases the thread. Unparking it enqueues another task, so it
/// may resume on a different thread. The hooks therefore run once for each thread, not each worker.
///
/// A `Worker` is *active* from `acquire_worker` to `release_worker`, even while it is parked. It is
/// then a worker of the pool, a worker that has a stop request, or a temporary worker, which a
/// oneTBB task acquires for one wait.
///
/// Any thread may unpark a worker, and so call `schedule_worker`. `mutex_` protects all data
/// members. It is taken after `resize_mutex_` and before the lock of `IdleWorkers`, and is not held
/// while a task or a hook runs.
class TbbThreadProvider final : public ThreadProvider, public TemporaryWorkerProvider {
public:
    using ThreadProvider::ThreadProvider;

    void run_on_each_thread(const ThreadIds* selected_threads, const Hook& fn) override {
        if (get_size() == 0) return;
        if (is_in_tbb_task()) {
            throw std::logic_error(
                "PTL: execute_on_all_threads or execute_on_specific_threads of a oneTBB pool was "
                "called from a task, for which the other threads may be waiting; call it outside "
                "any task");
        }
        run_on_each_tbb_thread([&] {
            if (selected_threads && !selected_threads->contains(std::this_thread::get_id())) return;
            WorkerThreadScope scope(*this);
            initialize_thread_once(scope);
            fn();
        });
    }

    bool run_as_temporary_worker(const std::function<void()>& wait) noexcept override {
        if (!is_in_tbb_task()) return false;
        UniqueLock lock(mutex_);
        const bool is_stopped = active_worker_count_ == 0;
        if (is_stopped || active_worker_count_ >= temporary_worker_limit) return false;
        Worker& worker = acquire_worker();
        lock.unlock();

        WorkerThreadScope scope(*this);
        worker.attach_thread();
        initialize_thread_once(scope);
        wait();
        release_worker(worker);
        return true;
    }

private:
    /// With this many active workers no temporary one is added, so that the pool can still grow.
    static constexpr std::size_t temporary_worker_limit = max_worker_count / 2;

    void set_size(std::size_t requested_count) PTL_REQUIRES(resize_mutex_) override {
        PTL_ASSERT(requested_count != 0);
        UniqueLock lock(mutex_);
        const std::size_t thread_count = get_tbb_thread_count();
        const std::size_t worker_count = std::min(requested_count, thread_count);
        // oneTBB counts threads that are blocked in other arenas against this arena's demand, so an
        // arena of only `worker_count` slots might get no thread. The additional slot is reserved
        // for a main thread, and stays empty.
        const int slot_count = static_cast<int>(thread_count) + 1;
        if (!arena_ || arena_->max_concurrency() != slot_count)
            arena_ = std::make_unique<tbb::task_arena>(slot_count);
        if (pool_workers_.empty()) get_idle_workers().open_pool();

        std::vector<Worker*> added_workers;
        std::vector<Worker*> removed_workers;
        while (pool_workers_.size() < worker_count)
            added_workers.push_back(pool_workers_.emplace_back(&acquire_worker()));
        for (; pool_workers_.size() > worker_count; pool_workers_.pop_back())
            removed_workers.push_back(pool_workers_.back());
        lock.unlock();

        for (Worker* worker : added_workers) {
            // A new worker starts like an unparked one, which is already counted as searching.
            get_idle_workers().start_searching();
            schedule_worker(*worker);
        }
        for (Worker* worker : removed_workers) worker->request_stop();
    }

    void wait_until_closed() noexcept PTL_REQUIRES(resize_mutex_) override {
        PTL_ASSERT(get_idle_workers().is_draining());
        // A oneTBB task may be on oneTBB's only thread, so it must run the workers itself.
        const bool should_run_workers = is_in_tbb_task();
        if (!should_run_workers) wait_for_worker_exit(get_scheduler(), 0);
        UniqueLock lock(mutex_);
        pool_workers_.clear();
        while (active_worker_count_ != 0) {
            if (should_run_workers && !runnable_workers_.empty()) {
                lock.unlock();
                run_next_worker();
                lock.lock();
            } else {
                workers_changed_.wait(lock);
            }
        }
        const bool has_initialized_threads = !initialized_threads_.empty();
        lock.unlock();
        if (has_initialized_threads && has_finalizer()) finalize_threads();
        lock.lock();
        initialized_threads_.clear();
    }

    std::size_t get_caller_index() override {
        const LockGuard lock(mutex_);
        return initialized_threads_.at(std::this_thread::get_id());
    }

    /// Returns a free `Worker`, or a new one, after registering it with `IdleWorkers`.
    Worker& acquire_worker() PTL_REQUIRES(mutex_) {
        if (free_workers_.empty()) {
            Scheduler& scheduler = get_scheduler();
            Worker& created = scheduler.get_or_create_worker(scheduler.get_workers().size());
            created.get_parker().set_resume_callback(
                [this, &created] { schedule_worker(created); });
            free_workers_.push_back(&created);
        }
        Worker& worker = *free_workers_.back();
        free_workers_.pop_back();
        if (active_worker_count_++ == 0) keep_alive_ = shared_from_this();
        worker.clear_stop_request();
        get_idle_workers().register_worker();
        return worker;
    }

    /// Detaches the calling thread from `worker`, and makes `worker` free. The caller must hold its
    /// own reference to the provider, because this may reset `keep_alive_`.
    void release_worker(Worker& worker) noexcept PTL_EXCLUDES(mutex_) {
        drain_and_detach(worker);
        get_idle_workers().unregister_worker();
        const LockGuard lock(mutex_);
        PTL_ASSERT(active_worker_count_ != 0 && keep_alive_.use_count() > 1);
        free_workers_.push_back(&worker);
        if (--active_worker_count_ == 0) keep_alive_.reset();
        workers_changed_.notify_all();
    }

    /// Makes `worker` runnable, and enqueues a oneTBB task that calls `run_next_worker`.
    void schedule_worker(Worker& worker) noexcept PTL_EXCLUDES(mutex_) {
        const std::shared_ptr<ThreadProvider> provider = shared_from_this();
        const LockGuard lock(mutex_);
        runnable_workers_.push_back(&worker);
        workers_changed_.notify_all();
        arena_->enqueue([this, provider] {
            // Isolation keeps a PTL task that waits inside oneTBB from starting another worker on
            // its stack.
            tbb::this_task_arena::isolate([this] { run_next_worker(); });
        });
    }

    /// Runs the oldest runnable worker on the calling thread until it parks or exits. There may be
    /// none, because `wait_until_closed` also runs workers.
    void run_next_worker() noexcept PTL_EXCLUDES(mutex_) {
        UniqueLock lock(mutex_);
        if (runnable_workers_.empty()) return;
        Worker& worker = *runnable_workers_.front();
        runnable_workers_.pop_front();
        lock.unlock();

        WorkerThreadScope scope(*this);
        worker.attach_thread();
        initialize_thread_once(scope);
        const bool should_exit = run_worker_loop(worker, /*is_resumed=*/true);
        if (should_exit) release_worker(worker);
    }

    /// Configures the calling thread and runs the initializer, if the thread has not worked for
    /// this pool before. Then marks `scope` as being within a task.
    void initialize_thread_once(WorkerThreadScope& scope) noexcept PTL_EXCLUDES(mutex_) {
        UniqueLock lock(mutex_);
        const std::size_t thread_index = initialized_threads_.size();
        const bool is_new_thread =
            initialized_threads_.emplace(std::this_thread::get_id(), thread_index).second;
        lock.unlock();
        if (is_new_thread) {
            configure_thread(thread_index);
            if (const std::exception_ptr exception = run_initializer(thread_index))
                report_failure(initializer_origin, exception);
        }
        scope.set_within_task(true);
    }

    /// Runs the finalizer on the calling thread if the initializer has run there.
    void finalize_thread_once() noexcept PTL_EXCLUDES(mutex_) {
        UniqueLock lock(mutex_);
        if (initialized_threads_.erase(std::this_thread::get_id()) == 0) return;
        lock.unlock();
        const WorkerThreadScope scope(*this);
        run_finalizer();
    }

    /// Calls `finalize_thread_once` on the calling thread and on each oneTBB thread. A oneTBB task
    /// cannot broadcast, so it reports an error instead of the latter.
    void finalize_threads() noexcept PTL_EXCLUDES(mutex_) {
        finalize_thread_once();
        if (!is_in_tbb_task()) return run_on_each_tbb_thread([this] { finalize_thread_once(); });
        const std::logic_error error(
            "PTL: the pool was stopped from a oneTBB task, which cannot run the finalizer on the "
            "other threads; stop the pool outside any task");
        report_failure(finalizer_origin, std::make_exception_ptr(error));
    }

    Mutex mutex_;
    /// Notified when a worker becomes runnable or free.
    ConditionVariable workers_changed_;
    std::unique_ptr<tbb::task_arena> arena_ PTL_GUARDED_BY(mutex_);

    /// The active workers that are neither temporary nor removed by a resize.
    std::vector<Worker*> pool_workers_ PTL_GUARDED_BY(mutex_);
    /// The unparked workers that have no thread yet, oldest first.
    std::deque<Worker*> runnable_workers_ PTL_GUARDED_BY(mutex_);
    std::vector<Worker*> free_workers_ PTL_GUARDED_BY(mutex_);
    std::size_t active_worker_count_ PTL_GUARDED_BY(mutex_) = 0;
    /// A reference to this provider while it has active workers. A parked worker has no oneTBB task
    /// that could hold one.
    std::shared_ptr<ThreadProvider> keep_alive_ PTL_GUARDED_BY(mutex_);

    /// The threads that have run the initializer, each with the index that it was given.
    std::map<std::thread::id, std::size_t> initialized_threads_ PTL_GUARDED_BY(mutex_);
};

}  // namespace

std::shared_ptr<ThreadProvider> make_tbb_thread_provider(
    const std::shared_ptr<Scheduler>& scheduler, const ThreadPool::Config& config) {
    throw_if_tbb_is_from_parent_process();
    auto provider = std::make_shared<TbbThreadProvider>(scheduler, config);
    scheduler->set_temporary_worker_provider(provider);
    return provider;
}

}  // namespace PTL::detail
