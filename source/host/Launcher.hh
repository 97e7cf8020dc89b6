/// \file
/// The environment variables of parallel job launchers.
#pragma once

#include "PTL/Host.hh"

#include <optional>

namespace PTL::detail {

/// Returns the local rank that a launcher has set in the environment, or `std::nullopt` if there is
/// none. Throws `std::invalid_argument` if a variable is malformed.
std::optional<LocalRank> find_launcher_rank();

}  // namespace PTL::detail
