/// \file
/// Files that only one process at a time may write.
#pragma once

#include <cstdio>
#include <string>

namespace PTL::os {

/// Opens `path` for writing, locks it until it is closed, and truncates it. On failure, returns
/// null and sets `errno`. `EBUSY` means that another caller holds the lock; the file is unchanged.
std::FILE* open_exclusive(const std::string& path) noexcept;

}  // namespace PTL::os
