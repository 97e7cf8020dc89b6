#include "PTL/detail/os/AllocationRetry.hh"

#include "os/Futex.hh"

namespace PTL::detail {

bool wait_before_allocation_retry(int attempt_index) noexcept {
    constexpr std::chrono::milliseconds retry_interval{1};
    constexpr std::chrono::seconds retry_timeout{2};
    if (attempt_index != 0) os::sleep_for(retry_interval);
    return attempt_index < retry_timeout / retry_interval;
}

}  // namespace PTL::detail
