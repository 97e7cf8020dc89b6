#pragma once

#include "PTL/detail/os/Mutex.hh"
#include "gpu/backend/Backend.hh"
#include "gpu/device/DeviceRanking.hh"

#include <expected>
#include <optional>
#include <span>
#include <string>
#include <vector>

namespace PTL::detail {

/// Selects the default device of the process, and binds threads to devices. docs/devices.md has the
/// order of selection.
///
/// It is a monitor: any thread that holds a `BackendAccessGuard` may call any function. A thread's
/// binding is its current CUDA context, so a thread that is already bound takes no lock.
///
/// `selection_mutex_` protects the default device and serializes the creation of contexts. A
/// selection creates a context to test a device and destroys it if the device is unsuitable, so no
/// other thread may bind to that context in between. `device_info_mutex_` protects the cached
/// attributes. The lock order is `selection_mutex_`, then `device_info_mutex_`.
class DeviceSelector {
public:
    explicit DeviceSelector(Backend& backend) noexcept : backend_(backend) {}

    /// Throws `gpu::Error` if `device` is not the ordinal of a visible device.
    void check_ordinal(int device) const;
    /// Returns the attributes of `device`, which stay valid until the process exits. Throws like
    /// `check_ordinal`.
    const gpu::DeviceInfo& get_device_info(int device);

    /// Returns the calling thread's device. Binds an unbound thread to the default device first,
    /// and selects the default device if there is none.
    int get_or_bind_device() {
        const std::optional<int> device = backend_.find_current_device();
        return PTL_LIKELY(device) ? *device : bind_to_default_device();
    }

    /// Binds the calling thread to `device`. Throws `gpu::Error` if it cannot be used.
    void bind_thread(int device);
    /// Calls `bind_thread`, and makes `device` the only candidate for this thread's selections.
    void set_thread_device(int device);
    /// Unbinds the calling thread, and clears its `set_thread_device`.
    void unbind_thread() noexcept;

    /// Implements `gpu::rank_devices`.
    gpu::DeviceRanking compute_ranking(const gpu::Requirements& requirements);
    /// Implements `gpu::select_device`.
    int select_device(const gpu::Requirements& requirements);
    /// Implements `gpu::forget_selection`.
    void forget_selection() noexcept;

private:
    /// The error is the predicate of a sentence whose subject is the device.
    using CheckResult = std::expected<void, std::string>;

    /// Returns the attributes of all devices. The first call queries them.
    std::span<const gpu::DeviceInfo> get_all_device_info() PTL_EXCLUDES(device_info_mutex_);
    int bind_to_default_device() PTL_EXCLUDES(selection_mutex_);

    void bind_thread_locked(int device) PTL_REQUIRES(selection_mutex_);
    SelectionHints get_hints(const gpu::Requirements& requirements) PTL_REQUIRES(selection_mutex_);
    /// Returns a device on which the application already has a context, if there is one. Of
    /// several, it returns the highest ranked.
    std::optional<int> find_device_with_context() PTL_REQUIRES(selection_mutex_);
    /// Reserves the first candidate that meets `requirements`, and returns it. Throws `gpu::Error`
    /// with the reason for each rejected device if there is none.
    int reserve_first_suitable_device(const gpu::Requirements& requirements)
        PTL_REQUIRES(selection_mutex_);
    /// Binds the calling thread to `device` and checks the requirements that need a context. On
    /// failure, restores the thread's binding and destroys the context if this call created it.
    CheckResult try_reserve_device(int device, const gpu::Requirements& requirements)
        PTL_REQUIRES(selection_mutex_);
    /// Checks the kernel images and the free memory of the calling thread's device.
    CheckResult check_context_requirements(const gpu::Requirements& requirements)
        PTL_REQUIRES(selection_mutex_);

    Backend& backend_;

    Mutex device_info_mutex_;
    /// Indexed by ordinal, and immutable once it has an entry for every device.
    std::vector<gpu::DeviceInfo> device_info_ PTL_GUARDED_BY(device_info_mutex_);

    Mutex selection_mutex_;
    /// The device that unbound threads are bound to.
    std::optional<int> default_device_ PTL_GUARDED_BY(selection_mutex_);
    /// True if `select_device` set `default_device_`, which later selections must then return.
    /// False if the first GPU call of an unbound thread set it.
    bool is_default_explicit_ PTL_GUARDED_BY(selection_mutex_) = false;
};

}  // namespace PTL::detail
