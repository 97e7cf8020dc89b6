/// \file
/// The size of a pool whose size is not given. docs/settings.md has the rules.
#pragma once

#include "host/CpuBudget.hh"

namespace PTL::detail {

/// Returns `ThreadPool::get_default_size()`, and the setting or limit that determines it.
CpuBudget compute_default_pool_size();

}  // namespace PTL::detail
