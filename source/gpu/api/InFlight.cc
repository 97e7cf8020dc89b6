#include "PTL/gpu/InFlight.hh"

#include "gpu/launch/InFlightLimiter.hh"

#include <cstddef>

namespace PTL::gpu {

std::size_t in_flight_limit() noexcept {
    return detail::InFlightLimiter::get_instance().get_limit();
}

void set_in_flight_limit(std::size_t item_count) {
    if (item_count == 0)
        throw Error("PTL: an in-flight limit of 0 would block all GPU work; pass at least 1");
    detail::InFlightLimiter::get_instance().set_limit(item_count);
}

}  // namespace PTL::gpu
