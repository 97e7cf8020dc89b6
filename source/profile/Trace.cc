#include "profile/Trace.hh"

#include "PTL/Failure.hh"
#include "PTL/GetEnv.hh"
#include "os/Fork.hh"
#include "os/Process.hh"
#include "os/Thread.hh"

#include <cstdlib>
#include <memory>
#include <optional>

namespace PTL::detail {
namespace {

/// Returns the value of `PTL_TRACE`. It is never destroyed, because ranges also end during exit.
const std::string& get_trace_path() noexcept {
    static const auto* const path = retry_on_bad_alloc([] {
                                        return std::make_unique<std::string>(read_env("PTL_TRACE"));
                                    }).release();
    return *path;
}

/// The trace of one process. `mutex` serializes its creation, and `started_trace` publishes it.
struct TraceState {
    Mutex mutex;
    std::optional<Trace> trace PTL_GUARDED_BY(mutex);
    std::atomic<Trace*> started_trace{nullptr};
    std::atomic<bool> has_start_failed{false};
};

os::ForkSafeSingleton<TraceState> trace_state;

void report_trace_error(const std::exception_ptr& exception) noexcept {
    if (exception) report_failure("the trace", exception);
}

/// Appends the members of an event that depend on its phase.
void append_event_identity(JsonWriter& json, TracePhase phase, std::string_view name,
                           const void* owner) noexcept {
    if (phase == TracePhase::thread_name) {
        json.append_raw(R"(,"name":"thread_name","args":{"name":)").append_string(name);
        json.append_raw("}");
    } else if (phase != TracePhase::end) {
        // An asynchronous range uses its name as its category, because viewers give each category
        // separate rows.
        json.append_raw(R"(,"cat":)").append_string(owner ? name : "PTL");
        json.append_raw(R"(,"name":)").append_string(name);
    }
    if (owner) {
        json.append_raw(R"(,"id2":{"local":")");
        json.append_integer(reinterpret_cast<std::intptr_t>(owner)).append_raw("\"}");
    }
}

}  // namespace

bool Trace::is_enabled() noexcept {
    return !get_trace_path().empty();
}

Trace* Trace::get_or_start() {
    if (!is_enabled()) return nullptr;
    TraceState& state = trace_state.get();
    if (Trace* const trace = state.started_trace.load()) return trace;
    const LockGuard lock(state.mutex);
    if (!state.trace) {
        state.started_trace.store(&state.trace.emplace(get_trace_path()));
        // A forked child inherits this handler, so it looks up the trace of the exiting process.
        static_cast<void>(std::atexit([] {
            if (Trace* const trace = trace_state.get().started_trace.load())
                trace->flush_and_disable_buffering();
        }));
    }
    return state.started_trace.load();
}

Trace* Trace::try_get_current() noexcept {
    if (!is_enabled() || trace_state.get().has_start_failed.load()) return nullptr;
    try {
        return get_or_start();
    } catch (...) {
        if (!trace_state.get().has_start_failed.exchange(true))
            report_trace_error(std::current_exception());
        return nullptr;
    }
}

Trace::Trace(const std::string& path) : file_(path), process_id_(os::get_process_id()) {}

void Trace::record_event(TracePhase phase, std::string_view name, const void* owner) noexcept {
    thread_local const std::uint32_t thread_id = os::get_system_thread_id();
    const std::chrono::nanoseconds timestamp = Clock::now() - start_time_;
    const auto phase_code = static_cast<char>(phase);

    Shard& shard = shards_.get_local_shard();
    UniqueLock lock(shard.mutex);
    JsonWriter& json = shard.buffer;
    json.append_raw(",\n{\"ph\":\"").append_raw({&phase_code, 1});
    json.append_raw(R"(","pid":)").append_integer(process_id_);
    json.append_raw(R"(,"tid":)").append_integer(thread_id);
    json.append_raw(R"(,"ts":)").append_fixed_point(timestamp.count());  // In microseconds.
    append_event_identity(json, phase, name, owner);
    json.append_raw("}");
    if (json.get_text().size() < flush_threshold_bytes && is_buffering_.load()) return;

    const std::exception_ptr exception = file_.append_events(json);
    lock.unlock();
    report_trace_error(exception);
}

void Trace::flush_and_disable_buffering() noexcept {
    is_buffering_.store(false);
    shards_.for_each([this](Shard& shard) {
        UniqueLock lock(shard.mutex);
        const std::exception_ptr exception = file_.append_events(shard.buffer);
        lock.unlock();
        report_trace_error(exception);
    });
}

}  // namespace PTL::detail
