/// \file
/// Detection of a call of `exit` by the current thread, from the static destructors that it runs.
#pragma once

namespace PTL::os {

/// Prepares the calling thread for `is_inside_exit`. Call it before the thread runs user code.
void enable_exit_detection();

/// Returns true if the calling thread has called `exit` since it created `stack_object`, which must
/// be a local variable of a function that has not returned. It may take microseconds.
bool is_inside_exit(const void* stack_object) noexcept;

}  // namespace PTL::os
