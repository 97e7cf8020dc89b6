#pragma once

#include "gpu/backend/Backend.hh"

#include <optional>

namespace PTL::detail {

/// Makes a device current on the calling thread for a scope, and restores the thread's previous
/// context afterwards. A thread that had no context has none again.
class DeviceGuard {
public:
    /// Does nothing if `device` is already current. Throws `gpu::Error` if it cannot be used.
    DeviceGuard(Backend& backend, int device) : backend_(backend) {
        if (backend.find_current_device() == device) return;
        previous_context_ = backend.get_current_context();
        backend.set_device(device);
    }
    ~DeviceGuard() {
        if (previous_context_) backend_.set_current_context(*previous_context_);
    }

    DeviceGuard(const DeviceGuard&) = delete;
    DeviceGuard& operator=(const DeviceGuard&) = delete;

private:
    Backend& backend_;
    /// Empty if the guard changed nothing. Holds null if the thread had no context.
    std::optional<void*> previous_context_;
};

}  // namespace PTL::detail
