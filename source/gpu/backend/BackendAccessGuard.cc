#include "gpu/backend/BackendAccessGuard.hh"

#include "os/Fork.hh"
#include "support/ThreadSharded.hh"

#include <atomic>
#include <string>
#include <thread>

namespace PTL::detail {
namespace {

constexpr unsigned not_initialized = ~0U;
/// The fork generation of the process that initialized the backend.
constinit std::atomic<unsigned> backend_fork_generation{not_initialized};

// A guard increments its count and then loads `is_closed`. `close_and_wait` stores `is_closed` and
// then loads the counts. All four accesses are sequentially consistent, so at least one of the two
// threads observes the other.
constinit ThreadSharded<std::atomic<int>> guard_counts;
constinit std::atomic<bool> is_closed{false};

constinit thread_local int thread_guard_count = 0;

/// The result of the process's one attempt to initialize the backend.
struct BackendStatus {
    BackendStatus() {
        try {
            backend = &Backend::get_instance();
            backend_fork_generation.store(os::get_fork_generation());
        } catch (const gpu::Error& error) {
            unavailable_reason = error.what();
        }
    }

    Backend* backend = nullptr;  ///< Null if initialization failed.
    std::string unavailable_reason;
};

Backend& get_backend_or_throw() {
    // Never destroyed, because the destructors of static objects may still create guards.
    static const auto* const status = new BackendStatus;
    if (!status->backend) throw gpu::Error("PTL: no GPU: " + status->unavailable_reason);
    return *status->backend;
}

}  // namespace

BackendAccessGuard::BackendAccessGuard() {
    throw_if_forked();
    backend_ = &get_backend_or_throw();
    ++guard_counts.get_local_shard();
    if (is_closed.load() && thread_guard_count == 0) {
        --guard_counts.get_local_shard();
        throw gpu::Error(
            "PTL: no GPU: the program is exiting; wait for all GPU work before main returns or "
            "exit is called");
    }
    ++thread_guard_count;
}

BackendAccessGuard::~BackendAccessGuard() {
    --thread_guard_count;
    --guard_counts.get_local_shard();
}

bool BackendAccessGuard::is_forked_child() noexcept {
    const unsigned generation = backend_fork_generation.load();
    return generation != not_initialized && generation != os::get_fork_generation();
}

void BackendAccessGuard::throw_if_forked() {
    if (!is_forked_child()) return;
    throw gpu::Error(
        "PTL: no GPU: CUDA cannot be used in the forked child of a process that has initialized "
        "it; fork before the first GPU call, or call exec in the child");
}

bool BackendAccessGuard::is_held_by_current_thread() noexcept {
    return thread_guard_count != 0;
}

void BackendAccessGuard::close_and_wait() noexcept {
    is_closed.store(true);
    guard_counts.for_each([](const std::atomic<int>& count) {
        const int caller_count = &count == &guard_counts.get_local_shard() ? thread_guard_count : 0;
        while (count.load() != caller_count) std::this_thread::yield();
    });
}

}  // namespace PTL::detail
