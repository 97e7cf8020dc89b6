// Scopes that control when the calling thread's `ContinuationQueue` notifies the dependents of the
// futures that the thread completes.
#pragma once

#include "PTL/detail/os/Config.hh"

namespace PTL::detail {

/// Defers the dependents of each future that the calling thread completes until the outermost such
/// scope exits. The futures themselves become ready immediately.
class PTL_API DeferContinuationsScope {
public:
    DeferContinuationsScope() noexcept;
    ~DeferContinuationsScope();

    DeferContinuationsScope(const DeferContinuationsScope&) = delete;
    DeferContinuationsScope& operator=(const DeferContinuationsScope&) = delete;

private:
    bool was_draining_;
};

/// Notifies all dependents that the calling thread has deferred, and turns deferral off until the
/// scope exits. Create one before blocking: the awaited work may be among those dependents.
class PTL_API FlushContinuationsScope {
public:
    FlushContinuationsScope() noexcept;
    ~FlushContinuationsScope();

    FlushContinuationsScope(const FlushContinuationsScope&) = delete;
    FlushContinuationsScope& operator=(const FlushContinuationsScope&) = delete;

    /// Returns true if this scope was entered while the thread was notifying dependents, or inside
    /// a `DeferContinuationsScope`.
    bool is_inside_completion() const noexcept { return was_draining_; }

private:
    bool was_draining_;
};

}  // namespace PTL::detail
