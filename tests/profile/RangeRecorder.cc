#include "tests/profile/RangeRecorder.hh"

#define NVTX_NO_IMPL
#include <nvtx3/nvToolsExt.h>

#include <list>
#include <mutex>
#include <utility>

namespace {

/// `mutex` protects all other members.
struct EventLog {
    std::mutex mutex;
    std::list<std::string> domain_names;      ///< A domain handle is the address of its name.
    std::vector<std::string> started_ranges;  ///< A range id is its index plus 1.
    std::vector<std::string> events;
};

// The log is never destroyed, because workers may still end ranges during exit.
EventLog& event_log = *new EventLog;
thread_local std::vector<std::string> range_stack;

std::string format_range_name(nvtxDomainHandle_t domain, const nvtxEventAttributes_t* attributes) {
    return *reinterpret_cast<const std::string*>(domain) + ":" + attributes->message.ascii;
}

nvtxDomainHandle_t create_domain(const char* name) {
    const std::lock_guard lock(event_log.mutex);
    return reinterpret_cast<nvtxDomainHandle_t>(&event_log.domain_names.emplace_back(name));
}

int push_range(nvtxDomainHandle_t domain, const nvtxEventAttributes_t* attributes) {
    const std::lock_guard lock(event_log.mutex);
    event_log.events.push_back("push " +
                               range_stack.emplace_back(format_range_name(domain, attributes)));
    return 0;
}

int pop_range(nvtxDomainHandle_t /*domain*/) {
    const std::lock_guard lock(event_log.mutex);
    event_log.events.push_back("pop " + range_stack.at(range_stack.size() - 1));
    range_stack.pop_back();
    return 0;
}

nvtxRangeId_t start_range(nvtxDomainHandle_t domain, const nvtxEventAttributes_t* attributes) {
    const std::lock_guard lock(event_log.mutex);
    event_log.events.push_back(
        "start " + event_log.started_ranges.emplace_back(format_range_name(domain, attributes)));
    return event_log.started_ranges.size();
}

void end_range(nvtxDomainHandle_t /*domain*/, nvtxRangeId_t range_id) {
    const std::lock_guard lock(event_log.mutex);
    event_log.events.push_back("end " + event_log.started_ranges.at(range_id - 1));
}

void set_thread_name(std::uint32_t /*thread_id*/, const char* name) {
    const std::lock_guard lock(event_log.mutex);
    event_log.events.push_back(std::string("thread ") + name);
}

}  // namespace

// NOLINTNEXTLINE(readability-identifier-naming): NVTX looks for this name.
extern "C" int InitializeInjectionNvtx2(NvtxGetExportTableFunc_t get_export_table) {
    const auto* callbacks =
        static_cast<const NvtxExportTableCallbacks*>(get_export_table(NVTX_ETID_CALLBACKS));
    NvtxFunctionTable table = nullptr;
    unsigned table_size = 0;
    callbacks->GetModuleFunctionTable(NVTX_CB_MODULE_CORE2, &table, &table_size);
    *table[NVTX_CBID_CORE2_DomainCreateA] = reinterpret_cast<NvtxFunctionPointer>(create_domain);
    *table[NVTX_CBID_CORE2_DomainRangePushEx] = reinterpret_cast<NvtxFunctionPointer>(push_range);
    *table[NVTX_CBID_CORE2_DomainRangePop] = reinterpret_cast<NvtxFunctionPointer>(pop_range);
    *table[NVTX_CBID_CORE2_DomainRangeStartEx] = reinterpret_cast<NvtxFunctionPointer>(start_range);
    *table[NVTX_CBID_CORE2_DomainRangeEnd] = reinterpret_cast<NvtxFunctionPointer>(end_range);
    callbacks->GetModuleFunctionTable(NVTX_CB_MODULE_CORE, &table, &table_size);
    *table[NVTX_CBID_CORE_NameOsThreadA] = reinterpret_cast<NvtxFunctionPointer>(set_thread_name);
    return 1;
}

std::vector<std::string> test::take_range_events() {
    const std::lock_guard lock(event_log.mutex);
    return std::exchange(event_log.events, {});
}
