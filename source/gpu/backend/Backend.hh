#pragma once

#include "PTL/detail/gpu/FusedKernelAbi.hh"
#include "PTL/gpu/Selection.hh"

#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

struct CUgraphExec_st;
struct CUgraphNode_st;
struct CUmemPoolHandle_st;

namespace PTL::detail {

using CapturedNodes = std::vector<CUgraphNode_st*>;
using EventHandle = cudaEvent_t;
using GraphExecHandle = CUgraphExec_st*;
using MemoryPoolHandle = CUmemPoolHandle_st*;
using StreamHandle = cudaStream_t;

/// Managed memory counts as `device`.
enum class MemoryType { pageable, pinned, device };

/// The memory type of a pointer, and the CUDA allocation that contains it.
struct PointerAttributes {
    MemoryType memory_type = MemoryType::pageable;

    // These three fields have no meaning for pageable memory.
    int device = 0;
    std::uintptr_t allocation_address = 0;
    std::size_t allocation_bytes = 0;

    /// Returns the number of bytes from `pointer` to the end of the allocation, or 0 if `pointer`
    /// is outside the allocation.
    std::size_t get_remaining_bytes(const void* pointer) const noexcept {
        const std::size_t offset = reinterpret_cast<std::uintptr_t>(pointer) - allocation_address;
        return offset < allocation_bytes ? allocation_bytes - offset : 0;
    }
};

/// The element types of `gpu::sum`. `bits64` covers signed and unsigned 64-bit integers, whose
/// wrapping sums are bitwise identical.
enum class ElementType { float32, float64, int32, uint32, bits64 };

/// The arguments of one `gpu::sum` item. The item's `ItemExtent::index_count` is not
/// `element_count`, but the number of complete, aligned vectors of `vector_bytes` in the array,
/// because the kernel reads the array with vector loads.
struct SumArguments {
    static constexpr std::size_t vector_bytes = 16;

    const void* data;
    std::size_t element_count;
};

/// The interface through which the GPU module calls CUDA. The only calls that bypass it are in
/// headers that the application compiles (`launch_fused`, `gpu::image_of`, `ptl_take_cuda_error`),
/// because they need the application's copy of the CUDA runtime.
///
/// Any thread may call any function while it holds a `BackendAccessGuard`. A function that fails
/// throws `gpu::Error` with only the cause in its message; the caller adds the operation and the
/// device. Streams, events and memory pools are created on the calling thread's current device, and
/// are never destroyed.
class Backend {
public:
    // The linker selects the definitions of the two static functions: those of CudaBackend.cc, of
    // BackendStub.cc, or of the simulated backend in the tests.

    /// Returns the backend, which the first call initializes. Throws if there is no device.
    static Backend& get_instance();
    /// Classifies `pointer`. Neither initializes the backend nor creates a context.
    static PointerAttributes get_pointer_attributes(const void* pointer) noexcept;

    // Devices and contexts.

    virtual int get_device_count() const noexcept = 0;
    /// Does not create a context.
    virtual gpu::DeviceInfo query_device_info(int device) = 0;

    /// Returns the calling thread's current device, or `std::nullopt` if the thread has no context.
    /// CUDA would bind such a thread to device 0 on its next call.
    virtual std::optional<int> find_current_device() = 0;
    /// Makes `device` current on the calling thread, and creates its primary context if necessary.
    virtual void set_device(int device) = 0;
    /// Returns the calling thread's context for `set_current_context`, or null if it has none.
    virtual void* get_current_context() noexcept = 0;
    /// Makes `context` current on the calling thread. Null unbinds the thread.
    virtual void set_current_context(void* context) noexcept = 0;

    /// Returns true if the process has a primary context on `device`.
    virtual bool has_context(int device) = 0;
    /// Destroys the primary context of the current device, which must own no handle or allocation.
    virtual void reset_device() noexcept = 0;
    /// Returns the free memory of the current device.
    virtual std::size_t get_free_memory_bytes() = 0;
    /// Returns one of the library's kernels. They are all compiled for the same architectures.
    virtual gpu::KernelImage get_library_kernel_image() const noexcept = 0;

    // Streams and events.

    /// Creates a blocking stream: its work waits for earlier work on the legacy default stream.
    virtual StreamHandle create_stream() = 0;
    /// Creates a stream that has no implicit ordering with any other stream.
    virtual StreamHandle create_nonblocking_stream() = 0;
    /// Returns an id of `stream` that is unique in the process. Throws if it is being captured.
    virtual std::uint64_t get_stream_id(StreamHandle stream) = 0;

    virtual EventHandle create_event() = 0;
    virtual void record_event(EventHandle event, StreamHandle stream) = 0;
    /// Makes later work on `stream` wait for `event`. Does not block the calling thread.
    virtual void stream_wait_event(StreamHandle stream, EventHandle event) = 0;
    /// Returns true if the work before `event` is complete. Throws after a kernel fault.
    virtual bool query_event(EventHandle event) = 0;
    virtual void synchronize(EventHandle event) = 0;
    virtual void synchronize(StreamHandle stream) = 0;

    /// Blocks until the stream or event `handle` is complete, and does not throw. Error paths call
    /// it for work that no completion event tracks, before the memory of that work can be reused.
    template <class Handle>
    void synchronize_ignoring_errors(Handle handle) noexcept {
        try {
            synchronize(handle);
        } catch (...) {
            return;  // The context has a sticky error, so no work is running.
        }
    }

    // Stream capture and CUDA graphs.

    /// Begins to capture the non-blocking `stream` in relaxed mode, which restricts no thread.
    virtual void begin_capture(StreamHandle stream) = 0;
    /// Returns the nodes that the next captured operation will depend on. Throws if an unsupported
    /// call has invalidated the capture.
    virtual CapturedNodes get_capture_dependencies(StreamHandle stream) = 0;
    /// Replaces the nodes that the next captured operation will depend on with `nodes`.
    virtual void set_capture_dependencies(StreamHandle stream, CapturedNodes nodes) = 0;
    /// Ends the capture and instantiates the graph. The caller must call `destroy_graph`.
    virtual GraphExecHandle end_capture(StreamHandle stream) = 0;
    /// Ends the capture and discards the graph.
    virtual void discard_capture(StreamHandle stream) noexcept = 0;
    virtual void launch_graph(GraphExecHandle graph, StreamHandle stream) = 0;
    /// Does not block. Launches of `graph` that are in flight still complete.
    virtual void destroy_graph(GraphExecHandle graph) noexcept = 0;

    // Memory.

    /// Creates a stream-ordered pool that retains freed memory until `trim_memory_pool`.
    virtual MemoryPoolHandle create_memory_pool(int device) = 0;
    /// Allocates from `pool` in the order of `stream`. Returns null if the device is out of memory.
    virtual void* try_allocate_async(MemoryPoolHandle pool, std::size_t size_bytes,
                                     StreamHandle stream) = 0;
    /// Returns `memory` to its pool in the order of `stream`.
    virtual void free_async(void* memory, StreamHandle stream) noexcept = 0;
    /// Releases the unused memory of `pool` to the driver.
    virtual void trim_memory_pool(MemoryPoolHandle pool) = 0;

    /// Allocates page-locked host memory that is mapped on every device at the same address.
    /// Returns null if there is not enough memory.
    virtual void* try_allocate_pinned(std::size_t size_bytes) = 0;
    /// Blocks until all running kernels are complete, and then frees `memory`.
    virtual void free_pinned(void* memory) noexcept = 0;

    /// Neither `destination` nor `source` may be pageable memory.
    virtual void memcpy_async(void* destination, const void* source, std::size_t size_bytes,
                              StreamHandle stream) = 0;
    /// Copies between two devices. `memcpy_async` cannot, because a device has no access to the
    /// memory pool of another device.
    virtual void memcpy_peer_async(void* destination, int destination_device, const void* source,
                                   int source_device, std::size_t size_bytes,
                                   StreamHandle stream) = 0;
    /// Sets `size_bytes` bytes of device memory to zero.
    virtual void memset_async(void* memory, std::size_t size_bytes, StreamHandle stream) = 0;

    // Kernels.

    /// Returns the fused kernel of `gpu::sum`. Its entries hold `SumArguments`. Its result is a
    /// `double` for floating-point elements, and a `std::uint64_t` for integers.
    virtual const FusedKernelDescriptor& get_sum_kernel(
        ElementType element_type) const noexcept = 0;

    /// Throws if `status`, a `cudaError_t`, is not `cudaSuccess`.
    virtual void check_status(int status) = 0;

protected:
    ~Backend() = default;
};

}  // namespace PTL::detail
