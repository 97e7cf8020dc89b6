// The hardware queries of the PTL 3 interface.

#include "PTL/Threading.hh"
#include "os/CpuCount.hh"

#include <algorithm>
#include <thread>

namespace PTL::inline v4 {

unsigned GetNumberOfCores() noexcept {
    return std::max(1U, std::thread::hardware_concurrency());
}

unsigned GetNumberOfPhysicalCpus() {
    return static_cast<unsigned>(os::get_physical_core_count());
}

}  // namespace PTL::inline v4
