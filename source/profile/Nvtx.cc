#include "profile/Nvtx.hh"

#include "os/Thread.hh"

#include <nvtx3/nvToolsExt.h>

namespace PTL::detail::nvtx {
namespace {

/// Returns the domain "PTL", or null if no profiler is attached.
nvtxDomainHandle_t get_domain() noexcept {
    static auto* const domain = nvtxDomainCreateA("PTL");
    return domain;
}

nvtxEventAttributes_t create_attributes(const char* name) noexcept {
    nvtxEventAttributes_t attributes{};
    attributes.version = NVTX_VERSION;
    attributes.size = NVTX_EVENT_ATTRIB_STRUCT_SIZE;
    attributes.messageType = NVTX_MESSAGE_TYPE_ASCII;
    attributes.message.ascii = name;
    return attributes;
}

}  // namespace

void attach_profiler() noexcept {
    get_domain();
}

bool is_attached() noexcept {
    return get_domain() != nullptr;
}

void set_thread_name(const char* name) noexcept {
    nvtxNameOsThreadA(os::get_system_thread_id(), name);
}

void push_range(const char* name) noexcept {
    const nvtxEventAttributes_t attributes = create_attributes(name);
    nvtxDomainRangePushEx(get_domain(), &attributes);
}

const char* push_with_attributes(const void* attributes) noexcept {
    const nvtxEventAttributes_t unnamed = create_attributes("");
    const auto* const event =
        attributes ? static_cast<const nvtxEventAttributes_t*>(attributes) : &unnamed;
    nvtxDomainRangePushEx(get_domain(), event);
    return event->messageType == NVTX_MESSAGE_TYPE_ASCII ? event->message.ascii : nullptr;
}

void pop_range() noexcept {
    nvtxDomainRangePop(get_domain());
}

std::uint64_t start_range(const char* name) noexcept {
    const nvtxEventAttributes_t attributes = create_attributes(name);
    return nvtxDomainRangeStartEx(get_domain(), &attributes);
}

void end_range(std::uint64_t range_id) noexcept {
    nvtxDomainRangeEnd(get_domain(), range_id);
}

}  // namespace PTL::detail::nvtx
