#include "profile/Profile.hh"

#include "profile/Nvtx.hh"
#include "profile/Trace.hh"

namespace PTL {
namespace {

void record_trace_event(detail::TracePhase phase, const char* name,
                        const void* owner = nullptr) noexcept {
    if (detail::Trace* const trace = detail::Trace::try_get_current())
        trace->record_event(phase, name ? name : "", owner);
}

}  // namespace

inline namespace v4 {

ProfileRange::ProfileRange(const char* name) noexcept {
    if (!detail::is_profiling_enabled()) return;
    detail::nvtx::push_range(name ? name : "");
    record_trace_event(detail::TracePhase::begin, name);
}

ProfileRange::~ProfileRange() {
    detail::pop_range();
}

}  // namespace v4

namespace detail {

bool is_profiling_enabled() noexcept {
    static const bool is_enabled = nvtx::is_attached() || Trace::is_enabled();
    return is_enabled;
}

void start_profiling() {
    if (is_profiling_enabled()) Trace::get_or_start();
}

void set_profiler_thread_name(const std::string& name) noexcept {
    if (!is_profiling_enabled()) return;
    nvtx::set_thread_name(name.c_str());
    record_trace_event(TracePhase::thread_name, name.c_str());
}

void push_range(const void* attributes) noexcept {
    if (!is_profiling_enabled()) return;
    record_trace_event(TracePhase::begin, nvtx::push_with_attributes(attributes));
}

void pop_range() noexcept {
    if (!is_profiling_enabled()) return;
    record_trace_event(TracePhase::end, nullptr);
    nvtx::pop_range();
}

std::uint64_t start_async_range(const char* name, const void* owner) noexcept {
    if (!is_profiling_enabled()) return 0;
    record_trace_event(TracePhase::async_begin, name, owner);
    return nvtx::start_range(name);
}

void end_async_range(const char* name, const void* owner, std::uint64_t range_id) noexcept {
    if (!is_profiling_enabled()) return;
    nvtx::end_range(range_id);
    record_trace_event(TracePhase::async_end, name, owner);
}

}  // namespace detail
}  // namespace PTL
