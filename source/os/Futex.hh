/// \file
/// Blocking on a 32-bit word, with a deadline, which `std::atomic::wait` does not offer.
#pragma once

#include <atomic>
#include <chrono>
#include <cstdint>

namespace PTL::os {

using Clock = std::chrono::steady_clock;
using TimePoint = Clock::time_point;

/// The deadline of a wait that never times out.
inline constexpr TimePoint no_deadline = TimePoint::max();

/// Blocks until `word` is nonzero or `deadline` has passed. It does not return early for a signal
/// or a spurious wakeup.
void futex_wait(const std::atomic<std::uint32_t>& word, TimePoint deadline = no_deadline) noexcept;

/// Wakes one thread that is blocked on `word`. Call it after storing a nonzero value.
/// The pointer is not dereferenced, so the word may already have been destroyed.
void futex_wake_one(const std::atomic<std::uint32_t>* word) noexcept;

/// Blocks for at least `duration`. It replaces `std::this_thread::sleep_for`, which with MinGW
/// returns immediately for less than a millisecond.
inline void sleep_for(Clock::duration duration) noexcept {
    futex_wait(std::atomic<std::uint32_t>(0), Clock::now() + duration);
}

}  // namespace PTL::os
