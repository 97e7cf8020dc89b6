/// \file
/// The atomic type of the lock-free queues.
#pragma once

#include <atomic>

namespace PTL::detail {

/// The queues name their atomics through this alias, so that a model checker can substitute an
/// instrumented type in one place.
template <class T>
using Atomic = std::atomic<T>;

}  // namespace PTL::detail
