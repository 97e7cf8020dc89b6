/// \file
/// An asymmetric memory fence. The thread on the rare path pays microseconds for a heavy fence, so
/// that the threads on the frequent path need only a compiler fence.
#pragma once

namespace PTL::os {

/// Registers the process for heavy fences. Returns false if the system does not support them.
/// The first call is much faster while the process has only one thread.
bool enable_heavy_fence() noexcept;

/// Executes a full memory fence on every thread of the process, at some point during this call.
/// It may have no effect unless `enable_heavy_fence` has returned true.
void heavy_fence() noexcept;

}  // namespace PTL::os
