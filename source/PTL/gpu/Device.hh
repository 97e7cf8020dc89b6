/// \file
/// Device attributes, device counters, and the calling thread's device.
#pragma once

#include "PTL/gpu/Error.hh"

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>

namespace PTL::gpu {

/// How many processes may have a context on a device concurrently.
enum class ComputeMode {
    shared,     ///< Any number of processes.
    exclusive,  ///< One process.
    prohibited  ///< No process.
};

/// Returns the name of the enumerator `mode`, such as "shared".
PTL_API const char* name_of(ComputeMode mode) noexcept;

/// The attributes of a device.
struct DeviceInfo {
    int ordinal = 0;                          ///< The index among the visible devices.
    std::string name;                         ///< The product name, such as "Tesla T4".
    std::string pci_bus_id;                   ///< The PCI address, such as "0000:3B:00.0".
    int compute_major = 0;                    ///< The major version of the compute capability.
    int compute_minor = 0;                    ///< The minor version of the compute capability.
    int multiprocessor_count = 0;             ///< The number of streaming multiprocessors.
    int max_threads_per_block = 0;            ///< The maximum block size.
    int warp_size = 0;                        ///< The number of threads in a warp.
    std::size_t shared_memory_per_block = 0;  ///< The shared memory of a block, in bytes.
    std::size_t total_memory = 0;             ///< The global memory, in bytes.
    double memory_bandwidth = 0;              ///< The peak bandwidth, in bytes per second.
    bool integrated = false;                  ///< True if the device shares the host's memory.
    /// How many processes may use the device concurrently.
    ComputeMode compute_mode = ComputeMode::shared;
};

/// Formats the attributes of `device` as a human-readable table of several lines.
PTL_API std::string describe(const DeviceInfo& device);

/// Cumulative statistics of the work that PTL has launched on a device.
struct DeviceCounters {
    std::uint64_t items = 0;  ///< The number of work items that were launched.
    /// The number of launches, which is less than `items` if items were fused. Each `submit` and
    /// each `copy` counts as one launch.
    std::uint64_t launches = 0;
    std::uint64_t fused_items = 0;   ///< The number of items that shared a launch with others.
    std::uint64_t bytes_copied = 0;  ///< The bytes that `copy` moved to or from the device.
};

/// Returns the number of visible devices. It is 0 without a GPU, without a driver, or in a build
/// without CUDA. Functions that need a device then throw an `Error` that states the reason.
PTL_API int device_count() noexcept;

/// Returns the attributes of `device`, without creating a context. Throws `Error` if there is no
/// such device.
///
/// \code
/// for (int device = 0; device < PTL::gpu::device_count(); ++device)
///     std::cout << PTL::gpu::describe(PTL::gpu::device_info(device));
/// \endcode
PTL_API DeviceInfo device_info(int device);

/// Returns the counters of `device`, without creating a context. Throws `Error` if there is no such
/// device.
PTL_API DeviceCounters device_counters(int device);

/// Returns the device whose memory `pointer` points into, or `std::nullopt` for host memory.
PTL_API std::optional<int> device_of(const void* pointer);

/// Binds the calling thread to `device`, for both PTL and the CUDA runtime. Throws `Error` if there
/// is no such device or it cannot be used.
PTL_API void set_device(int device);

/// Returns the calling thread's device, on which it allocates buffers and submits work items. An
/// unbound thread is first bound to the default device: see "Binding" in docs/devices.md.
PTL_API int this_device();

/// Unbinds the calling thread. The device's context and allocations remain valid.
PTL_API void release_device() noexcept;

}  // namespace PTL::gpu
