// The kernels and CUDA calls that the GPU tests use. A test executable links one implementation:
// CudaKernels.cu for a real GPU, or SimulatedKernels.cc for the simulated backend.
#pragma once

#include <PTL/gpu.hh>

#include <cstddef>
#include <cstdint>
#include <vector>

namespace test::kernels {

/// Null means the legacy default stream.
using Stream = cudaStream_t;
using Futures = std::vector<PTL::Future<void>>;

/// Returns false for the simulated backend, which is too slow and too small for some tests.
bool is_real_device();

/// Loads every kernel now. CUDA loads a kernel at its first launch and may then wait for running
/// kernels, which would deadlock with `spin_until_flag`.
void load_kernels();

// Plain launches on `stream`.

/// Sets the `count` elements at `data` to `value`.
void launch_fill(Stream stream, int* data, std::size_t count, int value);
/// Adds `value` to the `count` elements at `data`.
void launch_add(Stream stream, int* data, std::size_t count, int value);
/// Launches a kernel that spins until `*flag`, in pinned memory, is not zero.
void spin_until_flag(Stream stream, const int* flag);
/// Attempts a launch with an invalid block size, which sets the thread's last CUDA error.
void launch_invalid_config(Stream stream);
/// Launches a kernel that writes through a null pointer, which leaves a sticky error in the
/// context.
void launch_illegal_access(Stream stream);

// Fused work items.

/// Adds `value` to the `count` elements at `data`, with `gpu::for_each`.
PTL::Future<void> add_to_each(int* data, std::size_t count, int value,
                              const Futures& dependencies = {});
/// Sums the squares of the `count` elements at `data`, with `gpu::transform_reduce`.
PTL::Future<std::int64_t> sum_squares(const int* data, std::size_t count,
                                      const Futures& dependencies = {});
/// Spins until `*flag` is not zero, in a `gpu::for_each` of one index.
PTL::Future<void> spin_until_flag_fused(const int* flag);

// CUDA runtime calls.

/// Returns the allocated device memory. The simulated backend also counts pinned memory.
std::size_t get_allocated_bytes();

// The stream and the event are never destroyed.
Stream create_stream();
cudaEvent_t create_event();
void record_event(cudaEvent_t event, Stream stream);

/// Calls `cudaMemcpy`, which can return before pageable data has arrived on the device.
void copy_on_default_stream(void* destination, const void* source, std::size_t size_bytes);

}  // namespace test::kernels
