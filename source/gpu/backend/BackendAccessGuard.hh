#pragma once

#include "gpu/backend/Backend.hh"

#include <optional>

namespace PTL::detail {

/// Permits the calling thread to call the `Backend` for a scope. Process exit waits for every live
/// guard before CUDA shuts down, and rejects new ones.
///
/// The technique is rundown protection: a reference count that can be closed. Any thread may create
/// guards, and guards may nest. The exiting thread calls `close_and_wait`. There is no lock. The
/// count is sharded by thread, so that submitting threads do not contend for one cache line.
///
/// The first guard of the process initializes the backend.
class BackendAccessGuard {
public:
    /// Throws `gpu::Error` with the reason if there is no device, if the process is exiting, or in
    /// the forked child of a process that has initialized the backend. A nested guard is accepted
    /// during exit, because the outer guard already delays it.
    BackendAccessGuard();
    ~BackendAccessGuard();

    BackendAccessGuard(const BackendAccessGuard&) = delete;
    BackendAccessGuard& operator=(const BackendAccessGuard&) = delete;

    Backend& get_backend() const noexcept { return *backend_; }

    /// Calls `fn()` under a guard. Does nothing in the cases where the constructor throws.
    template <class Fn>
    static void run_if_available(Fn fn) {
        std::optional<BackendAccessGuard> guard;
        try {
            guard.emplace();
        } catch (const gpu::Error&) {
            return;
        }
        fn();
    }

    /// Returns true in the forked child of a process that has initialized the backend.
    static bool is_forked_child() noexcept;
    /// Throws `gpu::Error` if `is_forked_child()`. Does not initialize the backend.
    static void throw_if_forked();

    /// Returns true if the calling thread has a live guard.
    static bool is_held_by_current_thread() noexcept;

    /// Rejects new guards permanently, and blocks until the guards of all other threads have been
    /// destroyed. The caller may hold guards itself, as when a callable calls `exit`.
    static void close_and_wait() noexcept;

private:
    Backend* backend_;
};

}  // namespace PTL::detail
