#include "os/LockedFile.hh"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <cerrno>

namespace PTL::os {

std::FILE* open_exclusive(const std::string& path) noexcept {
    // Without O_NONBLOCK, opening a pipe that has no reader would block.
    const int descriptor = open(path.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC | O_NONBLOCK, 0666);
    if (descriptor < 0) return nullptr;
    // Other errors of `flock` are ignored, because some network file systems have no locks.
    const bool is_busy = flock(descriptor, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK;
    // `lseek` rejects a pipe. `ftruncate` fails with EINVAL for a device, which is acceptable.
    const bool is_usable = !is_busy && lseek(descriptor, 0, SEEK_SET) == 0 &&
                           (ftruncate(descriptor, 0) == 0 || errno == EINVAL);
    if (std::FILE* const file = is_usable ? fdopen(descriptor, "w") : nullptr) return file;
    const int error = is_busy ? EBUSY : errno;
    close(descriptor);
    errno = error;
    return nullptr;
}

}  // namespace PTL::os
