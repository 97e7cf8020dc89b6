#include "pool/DefaultPool.hh"

#include "PTL/detail/os/Assert.hh"
#include "PTL/detail/scheduler/DefaultScheduler.hh"
#include "PTL/detail/scheduler/ThreadContext.hh"
#include "os/Fork.hh"
#include "pool/ThreadProvider.hh"
#include "scheduler/Scheduler.hh"

#include <atomic>
#include <cstdint>
#include <cstdlib>
#include <mutex>

namespace PTL::detail {
namespace {

/// The default pool of the process, which is created lazily by double-checked locking.
///
/// Any thread reads the atomic members without a lock. `mutex` serializes the creation of either
/// pool, and keeps `provider` registered while it creates or names its pool. It is recursive,
/// because `initialize_pool` runs application code, which may call `default_pool`.
struct DefaultPoolState {
    std::recursive_mutex mutex;
    std::atomic<DefaultPoolProvider*> provider{nullptr};

    /// The scheduler id of the last pool that `provider` supplied, or 0. The provider may delete
    /// its pool at any time, so `find_default_scheduler` uses this id instead of that pool.
    std::atomic<std::uint64_t> provider_scheduler_id{0};

    /// Whether a thread is inside `provider->initialize_pool()`. The pool may already exist then.
    std::atomic<bool> is_initializing{false};

    /// It is never deleted. Once stopped, it runs the tasks of later static destructors inline.
    std::atomic<ThreadPool*> library_pool{nullptr};

    /// Returns the pool of `source`, or null if there is none, and records its scheduler id.
    ThreadPool* find_provider_pool(DefaultPoolProvider& source) noexcept {
        ThreadPool* const pool = source.find_pool();
        if (!pool) return nullptr;
        const std::uint64_t id = get_pool_scheduler(pool)->get_id();
        // Every submission that names no pool runs this code, so it avoids a redundant store.
        if (provider_scheduler_id.load() != id) provider_scheduler_id.store(id);
        return pool;
    }

    /// Returns the default pool, or null if the caller must use `get_or_create_pool`. Takes no
    /// lock.
    ThreadPool* find_pool() noexcept {
        DefaultPoolProvider* const source = provider.load();
        if (!source) return library_pool.load();
        // `initialize_pool` may wait for pool threads, so those must not wait for it. Other threads
        // do, so that their tasks do not run before the application's initialization is complete.
        if (ThreadProvider::is_pool_thread()) return find_provider_pool(*source);
        if (is_initializing.load()) return nullptr;
        ThreadPool* const pool = find_provider_pool(*source);
        return is_initializing.load() ? nullptr : pool;
    }

    /// Requires `mutex`.
    void initialize_provider_pool(DefaultPoolProvider& source) {
        const bool was_initializing = is_initializing.exchange(true);
        try {
            source.initialize_pool();
        } catch (...) {
            is_initializing.store(was_initializing);
            throw;
        }
        is_initializing.store(was_initializing);
    }

    PTL_NOINLINE ThreadPool& get_or_create_pool() {
        const std::lock_guard lock(mutex);
        if (DefaultPoolProvider* const source = provider.load()) {
            if (!source->find_pool()) initialize_provider_pool(*source);
            if (ThreadPool* const pool = find_provider_pool(*source)) return *pool;
        }
        if (!library_pool.load()) {
            library_pool.store(new ThreadPool);
            register_default_pool_exit_handler();
        }
        return *library_pool.load();
    }
};

os::ForkSafeSingleton<DefaultPoolState> default_pool_state;

}  // namespace

void register_default_pool_provider(DefaultPoolProvider& provider) noexcept {
    DefaultPoolState& state = default_pool_state.get();
    PTL_ASSERT(!state.provider.load(), "another provider is already registered");
    state.provider_scheduler_id.store(0);
    state.provider.store(&provider);
}

void unregister_default_pool_provider() noexcept {
    DefaultPoolState& state = default_pool_state.get();
    const std::lock_guard lock(state.mutex);
    PTL_ASSERT(state.provider.load(), "no provider is registered");
    state.provider.store(nullptr);
}

void register_default_pool_exit_handler() noexcept {
    static_cast<void>(std::atexit(stop_default_pool));
}

void stop_default_pool() noexcept {
    DefaultPoolState& state = default_pool_state.get();
    std::unique_lock lock(state.mutex);
    DefaultPoolProvider* const provider = state.provider.load();
    ThreadPool* const provider_pool =
        provider && provider->should_stop_at_exit() ? provider->find_pool() : nullptr;
    lock.unlock();  // The remaining tasks may call `default_pool`.
    for (ThreadPool* const pool : {provider_pool, state.library_pool.load()}) {
        if (pool) pool->destroy_threadpool();
    }
}

Scheduler& get_current_scheduler() {
    if (thread_context.scheduler) return *thread_context.scheduler;
    if (thread_context.default_scheduler_override)
        return *thread_context.default_scheduler_override;
    return get_default_scheduler();
}

Scheduler& get_default_scheduler() {
    return *get_pool_scheduler(&default_pool());
}

std::shared_ptr<Scheduler> find_default_scheduler() noexcept {
    const DefaultPoolState& state = default_pool_state.get();
    if (state.provider.load()) return Scheduler::find_by_id(state.provider_scheduler_id.load());
    const ThreadPool* const pool = state.library_pool.load();
    return pool ? get_pool_scheduler(pool)->shared_from_this() : nullptr;
}

}  // namespace PTL::detail

namespace PTL::inline v4 {

ThreadPool& default_pool() {
    auto& state = detail::default_pool_state.get();
    ThreadPool* const pool = state.find_pool();
    return pool ? *pool : state.get_or_create_pool();
}

}  // namespace PTL::inline v4
