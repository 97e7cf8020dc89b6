#include "pool/ThreadProvider.hh"

#include "PTL/Failure.hh"
#include "PTL/Threading.hh"
#include "PTL/detail/os/AllocationRetry.hh"
#include "PTL/detail/tasks/ContinuationScopes.hh"
#include "os/Affinity.hh"
#include "os/ExitDetection.hh"
#include "os/Thread.hh"
#include "pool/ThreadId.hh"
#include "profile/Profile.hh"
#include "scheduler/Worker.hh"
#include "tasks/WorkerLoop.hh"

#include <algorithm>
#include <climits>
#include <cstdio>
#include <format>
#include <stdexcept>
#include <system_error>
#include <utility>

namespace PTL::detail {
namespace {

/// The provider of the calling thread's innermost `WorkerThreadScope`, or null.
thread_local const ThreadProvider* current_provider = nullptr;

/// Calls `apply_setting`, and passes its exception to the failure handler. A worker can still run
/// tasks if the system rejects its CPU or its priority.
template <class Fn>
void try_apply_setting(Fn apply_setting) noexcept {
    try {
        apply_setting();
    } catch (...) {
        report_failure("setting up a worker", std::current_exception());
    }
}

/// Restricts the calling thread to `cpu`. `worker_index` is for the error message.
void pin_worker_to_cpu(std::size_t worker_index, std::intmax_t cpu) {
    try {
        // Clamping keeps an out-of-range value from being truncated to a valid CPU number.
        os::set_thread_affinity({static_cast<int>(std::clamp<std::intmax_t>(cpu, -1, INT_MAX))});
    } catch (const std::system_error& error) {
        throw std::system_error(
            error.code(), std::format("PTL: cannot pin worker {} to CPU {}; Config::set_affinity "
                                      "must return a CPU that the process may use",
                                      worker_index, cpu));
    }
}

}  // namespace

bool ThreadProvider::is_pool_thread() noexcept {
    return current_provider != nullptr;
}

ThreadProvider::WorkerThreadScope::WorkerThreadScope(const ThreadProvider& provider) noexcept
    : outer_provider_(std::exchange(current_provider, &provider)),
      outer_deque_(thread_context.deque),
      outer_scheduler_(thread_context.scheduler),
      data_(provider.get_scheduler().get_pool()) {
    os::enable_exit_detection();
    // An outer worker is suspended during this scope, so it must not keep anything private.
    if (Worker* const outer_worker = Worker::get_current()) {
        flush_completion_count(*outer_worker);
        outer_worker->publish_tasks();
    }
}

ThreadProvider::WorkerThreadScope::~WorkerThreadScope() {
    current_provider = outer_provider_;
    thread_context.deque = outer_deque_;
    thread_context.scheduler = outer_scheduler_;
}

ThreadProvider::ThreadProvider(std::shared_ptr<Scheduler> scheduler, ThreadPool::Config config)
    : scheduler_(std::move(scheduler)),
      creator_thread_id_(ThreadPool::get_this_thread_id()),
      initializer_(std::exchange(config.initializer, nullptr)),
      finalizer_(std::exchange(config.finalizer, nullptr)),
      config_(std::move(config)) {
    if (initializer_ || finalizer_) scheduler_->mark_has_hooks();
}

std::size_t ThreadProvider::get_size() const noexcept {
    if (scheduler_->is_from_parent_process() || get_idle_workers().is_closed()) return 0;
    return size_.load();
}

void ThreadProvider::resize(std::size_t worker_count) {
    PTL_ASSERT(worker_count <= max_worker_count);
    if (worker_count == 0) return stop();
    scheduler_->throw_if_from_parent_process();
    if (current_provider == this) {
        throw std::logic_error(std::format(
            "PTL: ThreadPool::resize({}) was called on one of the pool's own workers, which might "
            "have to wait for its own exit; call it from another thread",
            worker_count));
    }
    const LockGuard lock(resize_mutex_);
    if (get_idle_workers().is_draining()) {  // Complete a shutdown that a worker has started.
        wait_until_closed();
        size_.store(0);
    }
    scheduler_->set_drain_waits_for_continuations(true);
    reserve_thread_ids(creator_thread_id_ + worker_count);
    // The size is stored first, because the initializers of the new workers may read it.
    const std::size_t old_size = size_.exchange(worker_count);
    try {
        set_size(worker_count);
    } catch (...) {
        size_.store(old_size);
        throw;
    }
    log_resize(old_size, worker_count);
}

void ThreadProvider::stop() noexcept {
    if (scheduler_->is_from_parent_process()) return;
    if (current_provider == this || is_exiting_from_task())
        return get_idle_workers().begin_draining();

    const FlushContinuationsScope flush_scope;
    const LockGuard lock(resize_mutex_);
    // If the caller is completing a future, as in the destructor of a closure that owned the pool,
    // the continuations of that future become ready only after this function has returned.
    scheduler_->set_drain_waits_for_continuations(!flush_scope.is_inside_completion());
    get_idle_workers().begin_draining();
    wait_until_closed();
    log_resize(size_.exchange(0), 0);
}

// The two setters swap, so that the previous hook is destroyed after the mutex is released.

void ThreadProvider::set_initializer(Hook initializer) {
    const LockGuard lock(hooks_mutex_);
    if (initializer) scheduler_->mark_has_hooks();
    initializer_.swap(initializer);
}

void ThreadProvider::set_finalizer(Hook finalizer) {
    const LockGuard lock(hooks_mutex_);
    if (finalizer) scheduler_->mark_has_hooks();
    finalizer_.swap(finalizer);
}

void ThreadProvider::set_binding_hook(BindingHook binding_hook) {
    // Exclude a concurrent resize: a starting worker may have run the previous hook, and miss the
    // broadcast because its mailbox is not open yet. A task cannot take this lock, because the
    // resize that holds it may be waiting for that task.
    UniqueLock resize_lock(resize_mutex_, std::defer_lock);
    if (!thread_context.frame && current_provider != this) resize_lock.lock();
    {
        const LockGuard hooks_lock(hooks_mutex_);
        scheduler_->mark_has_hooks();
        binding_hook_ = binding_hook;
    }
    run_on_each_thread(nullptr, [&] { binding_hook(get_caller_index()); });
}

std::string ThreadProvider::format_worker_name(std::size_t worker_index) noexcept {
    return std::format("PTL worker {}", worker_index + 1);  // It is too short to allocate.
}

void ThreadProvider::configure_thread(std::size_t worker_index) const noexcept {
    if (has_thread_id()) return;
    set_profiler_thread_name(format_worker_name(worker_index));
    SetThreadId(static_cast<int>(creator_thread_id_ + 1 + worker_index));
    if (config_.use_affinity) {
        try_apply_setting([&] {
            const std::intmax_t cpu =
                config_.set_affinity(static_cast<std::intmax_t>(worker_index));
            pin_worker_to_cpu(worker_index, cpu);
        });
    }
    if (config_.priority != 0) try_apply_setting([&] { os::set_nice_value(config_.priority); });
}

template <class Function, class... Args>
std::exception_ptr ThreadProvider::run_hook(Function ThreadProvider::* hook,
                                            Args... args) noexcept {
    try {
        UniqueLock lock(hooks_mutex_);
        const Function hook_copy = retry_on_bad_alloc([&] { return this->*hook; });
        lock.unlock();
        if (hook_copy) hook_copy(args...);
        return nullptr;
    } catch (...) {
        return std::current_exception();
    }
}

std::exception_ptr ThreadProvider::run_initializer(std::size_t worker_index) noexcept {
    if (auto exception = run_hook(&ThreadProvider::binding_hook_, worker_index)) return exception;
    return run_hook(&ThreadProvider::initializer_);
}

void ThreadProvider::run_finalizer() noexcept {
    if (const std::exception_ptr exception = run_hook(&ThreadProvider::finalizer_))
        report_failure(finalizer_origin, exception);
}

bool ThreadProvider::has_finalizer() noexcept {
    const LockGuard lock(hooks_mutex_);
    return finalizer_ != nullptr;
}

void ThreadProvider::log_resize(std::size_t old_size, std::size_t new_size) const noexcept {
    if (config_.verbose <= 0 || new_size == old_size) return;
    static_cast<void>(std::fprintf(stderr, "PTL: ThreadPool resized from %zu to %zu workers\n",
                                   old_size, new_size));
}

}  // namespace PTL::detail
