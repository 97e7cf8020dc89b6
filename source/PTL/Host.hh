/// \file
/// The host and the local rank of the process, for applications that run as several processes.
#pragma once

#include "PTL/detail/os/Config.hh"

#include <cstdint>
#include <optional>
#include <string>

namespace PTL {
inline namespace v4 {

/// The index of a process among the processes of its job on the same host.
struct LocalRank {
    int rank = 0;  ///< The index, from 0.
    int size = 0;  ///< The number of those processes, or 0 if the launcher does not report it.
    std::string source;  ///< The environment variable that supplied `rank`, or "set_local_rank".
};

/// Returns the local rank, which determines the process's GPU and its share of the CPUs.
///
/// The values of `set_local_rank` take precedence. Otherwise the rank comes from the environment
/// variables of Open MPI, MPICH, MVAPICH, torchrun or Slurm. Returns `std::nullopt` if there are
/// none. Throws `std::invalid_argument`, with the variable's name and value, if one is malformed.
///
/// \code
/// if (const auto local = PTL::local_rank())
///     std::cout << "rank " << local->rank << " on " << PTL::host_name() << '\n';
/// \endcode
PTL_API std::optional<LocalRank> local_rank();

/// Sets the local rank to `rank` of `size`, for launchers that `local_rank` does not recognize.
///
/// Call it before creating a pool or using a GPU. Throws `std::invalid_argument` unless
/// `0 <= rank < size`.
PTL_API void set_local_rank(int rank, int size);

/// Undoes `set_local_rank`, so that `local_rank` reads the environment again.
PTL_API void clear_local_rank() noexcept;

/// Returns the host name that the operating system reports.
PTL_API std::string host_name();

/// Returns a hash that is equal for all processes of one host. Processes can exchange it to compute
/// the arguments of `set_local_rank`.
PTL_API std::uint64_t host_hash();

}  // namespace v4
}  // namespace PTL
