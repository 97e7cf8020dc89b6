// Waiting without running the dependencies of the wait, and the sleep that all waits use.
#pragma once

#include "os/Futex.hh"
#include "support/WaitTable.hh"
#include "tasks/wait/Wait.hh"

namespace PTL::detail {

/// Returns true if `deadline` has passed. Does not read the clock for `os::no_deadline`.
inline bool has_deadline_passed(os::TimePoint deadline) noexcept {
    return deadline != os::no_deadline && os::Clock::now() >= deadline;
}

/// Sleeps on `event` until `condition` may be satisfied or deadlocked, the calling worker has an
/// affinity task that runs during waits, another registration of `event` is notified, or `deadline`
/// passes. It may return spuriously, so the caller must recheck.
void sleep_until_notified(WaitCondition& condition, OneShotEvent& event,
                          os::TimePoint deadline) noexcept;

/// Spins and then sleeps until `condition` is satisfied, and returns true. Returns false at
/// `deadline`, or if the wait is deadlocked. The only tasks that it runs are the affinity tasks
/// that are marked `runs_during_wait`.
bool wait_without_helping(WaitCondition& condition, os::TimePoint deadline) noexcept;

}  // namespace PTL::detail
