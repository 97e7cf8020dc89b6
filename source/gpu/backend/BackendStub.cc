// The backend of a build without CUDA: there is no device, and all memory is pageable.

#include "gpu/backend/Backend.hh"

namespace PTL::detail {

Backend& Backend::get_instance() {
    throw gpu::Error(
        "PTL was built without CUDA; install the CUDA Toolkit and set PTL_USE_CUDA=ON");
}

PointerAttributes Backend::get_pointer_attributes(const void* /*pointer*/) noexcept {
    return {};
}

}  // namespace PTL::detail
