/// \file
/// The per-thread storage behind `os/ThreadLocal.hh`.
#pragma once

#include "PTL/detail/os/AllocationRetry.hh"

#include <memory>
#include <utility>

namespace PTL::os {

/// The objects that one thread has registered. Only that thread uses it.
class ThreadLocalRegistry {
public:
    ~ThreadLocalRegistry() { release_all(); }

    void add(const std::shared_ptr<void>& object) { objects_.push_back(object); }

    void release_all() noexcept {
        while (!objects_.empty()) {
            // The object is destroyed after `pop_back`, because its destructor may call `add`.
            const std::shared_ptr<void> newest = std::move(objects_.back());
            objects_.pop_back();
        }
    }

private:
    detail::RetryingVector<std::shared_ptr<void>> objects_;
};

/// Returns the calling thread's registry, which is created on first use and destroyed when the
/// thread exits.
ThreadLocalRegistry& get_current_registry();

}  // namespace PTL::os
