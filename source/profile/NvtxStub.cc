// Replaces Nvtx.cc in a build without PTL_USE_NVTX.

#include "profile/Nvtx.hh"

namespace PTL::detail::nvtx {

void attach_profiler() noexcept {}

bool is_attached() noexcept {
    return false;
}

void set_thread_name(const char* /*name*/) noexcept {}

void push_range(const char* /*name*/) noexcept {}

const char* push_with_attributes(const void* /*attributes*/) noexcept {
    return nullptr;
}

void pop_range() noexcept {}

std::uint64_t start_range(const char* /*name*/) noexcept {
    return 0;
}

void end_range(std::uint64_t /*range_id*/) noexcept {}

}  // namespace PTL::detail::nvtx
