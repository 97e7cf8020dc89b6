/// \file
/// Support for `fork`. A child inherits the parent's memory, including locks that other threads
/// held, but none of those threads.
#pragma once

#include "PTL/detail/os/AllocationRetry.hh"
#include "PTL/detail/os/ForkGeneration.hh"

#include <atomic>
#include <memory>

namespace PTL::os {

/// Updates the result of `get_fork_generation`. A fork handler must call this first, because it may
/// run before the library's own handler. Further calls in the same process have no effect.
void update_fork_generation() noexcept;

/// Registers `handler` to be called in each forked child. Does nothing on Windows.
void register_fork_child_handler(void (*handler)()) noexcept;

/// A lazily created global `T`, of which each process has its own instance.
///
/// A forked child creates a new instance, because the inherited one may be locked or inconsistent.
/// No instance is ever destroyed, so exit handlers and static destructors can use it.
///
/// Any thread may call `get`. Creation is lock-free: racing threads each construct a `T`, and all
/// but one are discarded, so the constructor of `T` must have no side effects.
template <class T>
class ForkSafeSingleton {
public:
    /// Returns the instance of the calling process, and creates it on the first call.
    T& get() {
        Instance* const instance = current_instance_.load();
        if (PTL_LIKELY(instance && !instance->fork_generation.is_stale())) return instance->value;
        return replace_instance(instance);
    }

private:
    struct Instance {
        T value;
        detail::ForkGeneration fork_generation;
        /// Keeps the parent's instance reachable, so that leak checkers do not report it.
        Instance* parent_instance = nullptr;
    };

    /// Installs a new instance unless another thread has already replaced `expected`.
    PTL_NOINLINE T& replace_instance(Instance* expected) {
        auto created = detail::retry_on_bad_alloc([] { return std::make_unique<Instance>(); });
        created->parent_instance = expected;
        if (current_instance_.compare_exchange_strong(expected, created.get()))
            return created.release()->value;
        return expected->value;
    }

    std::atomic<Instance*> current_instance_{nullptr};
};

}  // namespace PTL::os
