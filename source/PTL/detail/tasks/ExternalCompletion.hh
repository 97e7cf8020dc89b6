#pragma once

#include "PTL/detail/os/Config.hh"

#include <chrono>

namespace PTL::detail {

/// The interface of work that completes a future from outside the pools, such as a GPU work item.
/// It tells a waiting thread how to wait. Any thread that has a reference to the future may call
/// it.
class PTL_API ExternalCompletion {
public:
    ExternalCompletion(const ExternalCompletion&) = delete;
    ExternalCompletion& operator=(const ExternalCompletion&) = delete;

    /// Returns how long a waiting thread should spin before it sleeps.
    virtual std::chrono::nanoseconds get_spin_duration() const noexcept = 0;

    /// Polls the work for a short, bounded time, and completes the future on the calling thread if
    /// the work finishes. Called once, at the start of a wait without a deadline. May do nothing.
    virtual void poll_completion_inline() noexcept = 0;

    /// Returns the text that follows "wait for " in the name of the wait's profile range.
    virtual const char* get_profile_label() const noexcept = 0;

protected:
    ExternalCompletion() = default;
    ~ExternalCompletion() = default;
};

/// Sets a function that each non-helping wait on the calling thread calls between its sleeps, or
/// clears it if `callback` is null. A thread that completes futures by polling needs this: code
/// that it runs during a completion may wait for a future that only this thread can complete.
PTL_API void set_wait_poll_callback(void (*callback)() noexcept) noexcept;

}  // namespace PTL::detail
