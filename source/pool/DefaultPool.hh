/// \file
/// Replacing the pool that `default_pool` returns.
#pragma once

#include "PTL/ThreadPool.hh"

namespace PTL::detail {

/// Supplies the default pool in place of the library's own. The PTL 3 layer implements it for the
/// master `TaskRunManager`.
class DefaultPoolProvider {
public:
    /// Returns the pool, or null if it does not exist yet. Any thread calls this without a lock,
    /// also while another thread is in `initialize_pool`.
    virtual ThreadPool* find_pool() noexcept = 0;

    /// Creates the pool. If `find_pool` still returns null afterwards, the library's own pool is
    /// used. Calls are serialized by a recursive mutex, so the function may call `default_pool`.
    /// Once `find_pool` returns the pool, it may also wait for other threads that do.
    virtual void initialize_pool() = 0;

    /// Returns true if `stop_default_pool` must stop the pool, because no destructor will.
    virtual bool should_stop_at_exit() const noexcept = 0;

protected:
    ~DefaultPoolProvider() = default;
};

/// Makes `provider` the source of the default pool. No other provider may be registered. `provider`
/// must outlive its registration and each `default_pool` call that starts during it.
void register_default_pool_provider(DefaultPoolProvider& provider) noexcept;

/// Removes the registered provider. Waits if another thread is in its `initialize_pool`.
void unregister_default_pool_provider() noexcept;

/// Registers `stop_default_pool` with `atexit`. Each call adds a registration, so that the pool
/// stops before the static objects that were constructed before the call are destroyed.
void register_default_pool_exit_handler() noexcept;

}  // namespace PTL::detail
