/// \file
/// `PTL::VUserTaskQueue`, from the PTL 3 interface.
#pragma once

#include "PTL/UserTaskQueue.hh"

namespace PTL {
inline namespace v4 {

/// An alias of `UserTaskQueue`. In PTL 3 it is the abstract base class of that queue.
using VUserTaskQueue = UserTaskQueue;

}  // namespace v4
}  // namespace PTL
