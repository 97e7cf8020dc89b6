/// \file
/// Selects the device that the process uses.
#pragma once

#include "PTL/gpu/Device.hh"

#include <optional>
#include <string>
#include <vector>

namespace PTL::gpu {

/// A type-erased reference to a kernel of the application. `image_of` creates one.
struct KernelImage {
    /// The address of the `__global__` function.
    const void* kernel = nullptr;
    /// Loads `kernel` on the calling thread's device, and returns a `cudaError_t`.
    int (*load)(const void* kernel) noexcept = nullptr;
};

/// The conditions that a device must meet to be selected.
struct Requirements {
    /// If set, the ordinal of the only acceptable device.
    std::optional<int> device;
    /// The major version of the minimum compute capability.
    int compute_major = 0;
    /// The minor version of the minimum compute capability.
    int compute_minor = 0;
    /// The minimum global memory, in bytes.
    std::size_t total_memory = 0;
    /// The minimum free memory after the process has created its context, in bytes.
    std::size_t free_memory = 0;
    /// If set, whether the device must be integrated (true) or discrete (false).
    std::optional<bool> integrated;
    /// If true, PTL's own kernels must have been compiled for the device. `sum` needs them.
    bool runs_library_kernels = true;
    /// If set, a kernel that must have been compiled for the device.
    KernelImage kernel;
};

/// Selects a device that meets `requirements`, reserves it by creating its context, binds the
/// calling thread to it, and returns its ordinal. It becomes the default device of unbound threads.
/// "Selection" in docs/devices.md has the order of precedence.
///
/// Throws `Error`, with the reason for rejecting each candidate, if no candidate is suitable.
///
/// \code
/// PTL::gpu::Requirements requirements;
/// requirements.compute_major = 8;
/// const int device = PTL::gpu::select_device(requirements);
/// \endcode
PTL_API int select_device(const Requirements& requirements = {});

/// Calls `select_device(requirements)` and returns its result. On failure, returns `std::nullopt`
/// and stores the message in `*error_message`, unless that pointer is null.
PTL_API std::optional<int> try_select_device(const Requirements& requirements = {},
                                             std::string* error_message = nullptr) noexcept;

/// Clears the default device, so that the next selection considers all devices again. Threads that
/// are bound keep their devices.
PTL_API void forget_selection() noexcept;

/// The devices that a selection would try, and those that it would reject.
struct DeviceRanking {
    std::vector<int> candidates;  ///< The ordinals, with the preferred device first.
    std::string reason;           ///< The rule that determined the order.
    /// The reason for each rejection, as in "device 1 (Tesla T4) has compute capability 7.5, ...".
    std::vector<std::string> refusals;
};

/// Ranks the devices as `select_device(requirements)` would. It creates no context, and so does not
/// check kernel images or the memory that is currently free. Throws `Error` if there is no device
/// or an environment variable is malformed.
PTL_API DeviceRanking rank_devices(const Requirements& requirements = {});

}  // namespace PTL::gpu
