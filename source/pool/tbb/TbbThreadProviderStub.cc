// Replaces the oneTBB back end in a build without PTL_USE_TBB.

#include "pool/ThreadProvider.hh"

#include <stdexcept>

namespace PTL::detail {

std::shared_ptr<ThreadProvider> make_tbb_thread_provider(
    const std::shared_ptr<Scheduler>& /*scheduler*/, const ThreadPool::Config& /*config*/) {
    throw std::invalid_argument(
        "PTL: Config::use_tbb is true, but PTL was built without oneTBB; set it to false, or build "
        "PTL with -DPTL_USE_TBB=ON");
}

}  // namespace PTL::detail
