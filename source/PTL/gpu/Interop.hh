/// \file
/// Futures for GPU work that the application or another library has launched directly.
#pragma once

#include "PTL/Future.hh"
#include "PTL/gpu/Error.hh"
#include "PTL/gpu/Handles.hh"

namespace PTL::gpu {

/// Returns a future that becomes ready when all work that is enqueued on `stream` at the time of
/// the call is complete. A work item that depends on the future waits for it on the device.
///
/// `stream` must belong to the calling thread's device. It may be destroyed after the call returns.
///
/// \code
/// cufftExecC2C(plan, signal, spectrum, CUFFT_FORWARD);  // Runs on `stream`.
/// auto power = PTL::gpu::submit("power", launch_power, PTL::gpu::from_stream(stream));
/// \endcode
PTL_API Future<void> from_stream(cudaStream_t stream);

/// Returns a future that becomes ready when the work before the most recent record of `event` is
/// complete. `event` may be recorded again or destroyed after the call returns. If more than four
/// such futures are pending on a device, one may also wait for an earlier one. Throws `Error` if
/// `event` is null.
PTL_API Future<void> from_event(cudaEvent_t event);

}  // namespace PTL::gpu
