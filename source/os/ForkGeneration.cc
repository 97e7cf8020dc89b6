#include "PTL/detail/os/ForkGeneration.hh"

#include <stdexcept>
#include <string>

namespace PTL::detail {

void throw_created_before_fork(const char* type_name) {
    const std::string type(type_name);
    throw std::logic_error("PTL: this " + type +
                           " was created before a fork, and its threads and tasks exist only in "
                           "the parent process; create a new " +
                           type + " in the child");
}

}  // namespace PTL::detail
