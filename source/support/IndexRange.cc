#include "PTL/detail/support/IndexRange.hh"

#include <stdexcept>
#include <string>

namespace PTL::detail {

void throw_negative_index(std::intmax_t index) {
    throw std::invalid_argument("PTL: a loop cannot range between " + std::to_string(index) +
                                " and an unsigned index; give both bounds a signed type");
}

void throw_zero_step() {
    throw std::invalid_argument(
        "PTL: a loop with a step of 0 would never terminate; pass a nonzero step");
}

}  // namespace PTL::detail
