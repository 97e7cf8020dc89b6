/// \file
/// The integer thread ids of the PTL 3 interface, which `GetThreadId` returns.
///
/// A pool assigns the ids of its workers from the id of its creator. Any other thread takes the
/// next value of a global counter on its first call. The ids of different pools' workers may be
/// equal.
#pragma once

#include <cstdint>

namespace PTL::detail {

/// Returns true if the calling thread has called `GetThreadId` or `SetThreadId`.
bool has_thread_id() noexcept;

/// Advances the global counter, so that the ids that it assigns later are greater than `max_id`.
void reserve_thread_ids(std::uintmax_t max_id) noexcept;

}  // namespace PTL::detail
