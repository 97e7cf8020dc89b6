// Deadlock detection on the wait-for graph. See docs/architecture/waiting.md.
//
// Each function marks one wait of a deadlock, and prefers one that can throw. A search visits a
// bounded number of scopes, and marks nothing unless the deadlock is certain. The waiting thread
// calls them without holding a lock; they acquire the mutex of the `BlockedWaitRegistry`.
#pragma once

#include "tasks/wait/BlockedWait.hh"

namespace PTL::detail {

/// Checks whether the condition of `caller`, which the calling thread has just registered, depends
/// on a task that is blocked in that same wait.
void detect_wait_cycle(const BlockedWait& caller) noexcept;

/// Checks for a set of pools whose workers are all asleep in waits, each for a task that is queued
/// on one of those pools and that none of that pool's workers may run. `caller` is the calling
/// worker's wait, and must be marked as asleep.
void detect_pool_starvation(const BlockedWait& caller) noexcept;

}  // namespace PTL::detail
