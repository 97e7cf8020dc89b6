/// \file
/// Binds threads to a device, and pins them to the CPUs near it.
#pragma once

#include "PTL/gpu/Device.hh"

#include <initializer_list>
#include <vector>

namespace PTL::gpu {

/// Selects whether `bind_workers` also sets the CPU affinity of the workers.
enum class Cpus {
    unchanged,   ///< Does not pin the workers, and undoes an earlier `near_device`.
    near_device  ///< Pins each worker to the CPUs near its device, as `pin_near` does.
};

/// Binds worker `i` of `pool` to `devices[i % devices.size()]`. A running worker is bound when its
/// current task completes, and the call blocks until then. A worker that starts later is bound
/// before the pool's initializer runs.
///
/// Throws `Error` and changes nothing if `devices` is empty or one of them cannot be used.
///
/// \code
/// PTL::gpu::bind_workers(pool, {0, 1}, PTL::gpu::Cpus::near_device);
/// \endcode
PTL_API void bind_workers(ThreadPool& pool, const std::vector<int>& devices,
                          Cpus cpus = Cpus::unchanged);

/// Binds the workers of `pool` round-robin to a braced list of `devices`.
inline void bind_workers(ThreadPool& pool, std::initializer_list<int> devices,
                         Cpus cpus = Cpus::unchanged) {
    bind_workers(pool, std::vector<int>(devices), cpus);
}

/// Binds all workers of `pool` to one `device`.
inline void bind_workers(ThreadPool& pool, int device, Cpus cpus = Cpus::unchanged) {
    bind_workers(pool, {device}, cpus);
}

/// Binds the calling thread to a device for a scope.
///
/// \code
/// const PTL::gpu::ScopedDevice scoped_device(input.device());
/// PTL::gpu::Buffer<float> output(input.size());  // On the same device as `input`.
/// \endcode
class PTL_API ScopedDevice {
public:
    /// Binds the calling thread to `device`. Throws `Error` if it cannot be used.
    explicit ScopedDevice(int device);
    /// Restores the previous binding. A thread that was unbound becomes unbound again.
    ~ScopedDevice();

    ScopedDevice(const ScopedDevice&) = delete;             ///< Not copyable.
    ScopedDevice& operator=(const ScopedDevice&) = delete;  ///< Not assignable.

private:
    void* previous_context_;
};

/// Returns the CPUs that NVML reports as local to `device`, in ascending order, or an empty vector
/// without NVML. Does not create a context. Throws `Error` if there is no such device.
PTL_API std::vector<int> cpus_near(int device);

/// Restricts the calling thread's CPU affinity to those of its CPUs that are near `device`, and
/// returns true. If it has no such CPU, returns false and leaves the affinity as after `unpin`.
PTL_API bool pin_near(int device);

/// Restores the CPU affinity that the calling thread had before `pin_near`. Does nothing if the
/// thread is not pinned, or if other code has changed its affinity since.
PTL_API void unpin();

}  // namespace PTL::gpu
