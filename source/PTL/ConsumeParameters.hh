/// \file
/// `PTL::ConsumeParameters`, from the PTL 3 interface.
#pragma once

#include "PTL/detail/os/Config.hh"

namespace PTL {
inline namespace v4 {

/// Does nothing. Passing a variable to it suppresses the warning that the variable is unused.
template <class... Args>
void ConsumeParameters(const Args&... /*args*/) noexcept {}

}  // namespace v4
}  // namespace PTL
