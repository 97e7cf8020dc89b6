#include "os/LockedFile.hh"

#include <share.h>
#include <windows.h>

#include <cerrno>

namespace PTL::os {

std::FILE* open_exclusive(const std::string& path) noexcept {
    // "N" keeps child processes from inheriting the handle.
    std::FILE* const file = _fsopen(path.c_str(), "wbN", _SH_DENYWR);
    if (!file && GetLastError() == ERROR_SHARING_VIOLATION) errno = EBUSY;
    return file;
}

}  // namespace PTL::os
