// Windows has no fork. However, it terminates all other threads of an exiting process before it
// runs a DLL's exit handlers. Those handlers see the same state as a forked child, so that phase
// counts as fork generation 1.

#include "os/Fork.hh"

#include <windows.h>

// NOLINTNEXTLINE(readability-identifier-naming): it is documented, but no header declares it.
extern "C" NTSYSAPI BOOLEAN NTAPI RtlDllShutdownInProgress();

namespace PTL::os {

unsigned get_fork_generation() noexcept {
    return RtlDllShutdownInProgress() ? 1 : 0;
}

void update_fork_generation() noexcept {}

void register_fork_child_handler(void (* /*handler*/)()) noexcept {}

}  // namespace PTL::os
