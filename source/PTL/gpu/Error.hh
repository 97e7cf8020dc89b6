/// \file
/// The exception type of the GPU module.
#pragma once

#include "PTL/detail/os/Config.hh"

#include <stdexcept>

namespace PTL::gpu {

/// The exception that GPU functions throw and that failed GPU futures hold. If another exception
/// caused it, `std::rethrow_if_nested` throws that exception.
class PTL_API Error : public std::runtime_error {
public:
    /// Constructs the exception from its message.
    using std::runtime_error::runtime_error;
};

}  // namespace PTL::gpu
