/// \file
/// The identity of the process and of its host.
#pragma once

#include <cstdint>
#include <string>

namespace PTL::os {

/// Returns the host name that the operating system reports.
std::string get_host_name();

/// Returns a hash that is equal for all processes of a host. It covers the boot id (on Windows, the
/// machine GUID) if that is readable, which distinguishes hosts that have the same name.
std::uint64_t get_host_hash();

/// Returns the operating system's id of the calling process.
std::int64_t get_process_id() noexcept;

}  // namespace PTL::os
