/// \file
/// The limit that applies backpressure to threads that submit GPU work items.
#pragma once

#include "PTL/gpu/Error.hh"

#include <cstddef>

namespace PTL::gpu {

/// Returns the maximum number of work items in flight, on all devices together. At the limit, a
/// call that submits another item blocks until one completes. "In-flight limit" in docs/gpu.md has
/// the default, and says which items count.
PTL_API std::size_t in_flight_limit() noexcept;

/// Sets the limit to `max_item_count`. It takes effect immediately, also for calls that are already
/// blocked. Throws `Error` if `max_item_count` is 0.
PTL_API void set_in_flight_limit(std::size_t max_item_count);

}  // namespace PTL::gpu
