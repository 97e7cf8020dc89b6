// The `Backend` that calls CUDA. Backend.hh documents each function.

#include "gpu/backend/Backend.hh"
#include "gpu/backend/cuda/CudaDriverApi.hh"
#include "gpu/backend/cuda/CudaSum.hh"

#include <cuda_runtime_api.h>

#include <array>
#include <cstdint>
#include <format>
#include <memory>

namespace PTL::detail {
namespace {

/// Resets the thread's last error, so that the application does not attribute it to its own calls.
void clear_last_error() noexcept {
    cudaGetLastError();
}

void throw_on_error(cudaError_t status) {
    if (status == cudaSuccess) return;
    clear_last_error();
    throw gpu::Error(std::format("{} ({})", cudaGetErrorString(status), cudaGetErrorName(status)));
}

/// For functions that cannot throw. They fail only after a sticky error, which the futures report.
void ignore_error(cudaError_t status) noexcept {
    if (status != cudaSuccess) clear_last_error();
}

/// Returns false if `status` means out of memory, and true for success. Throws for other errors.
bool check_allocation(cudaError_t status) {
    if (status == cudaErrorMemoryAllocation) {
        clear_last_error();
        return false;
    }
    throw_on_error(status);
    return true;
}

/// Puts the calling thread in relaxed capture mode for a scope.
///
/// While any thread captures a stream in global mode, CUDA rejects the queries, synchronizations
/// and allocations of threads in the default mode, and invalidates that capture. The backend makes
/// none of these calls on a stream that the application captures, so it can safely opt out.
class RelaxedCaptureModeGuard {
public:
    RelaxedCaptureModeGuard() noexcept { cudaThreadExchangeStreamCaptureMode(&mode_); }
    ~RelaxedCaptureModeGuard() { cudaThreadExchangeStreamCaptureMode(&mode_); }

    RelaxedCaptureModeGuard(const RelaxedCaptureModeGuard&) = delete;
    RelaxedCaptureModeGuard& operator=(const RelaxedCaptureModeGuard&) = delete;

private:
    cudaStreamCaptureMode mode_ = cudaStreamCaptureModeRelaxed;
};

int get_device_attribute(cudaDeviceAttr attribute, int device) {
    int value = 0;
    throw_on_error(cudaDeviceGetAttribute(&value, attribute, device));
    return value;
}

class CudaBackend final : public Backend {
public:
    CudaBackend() {
        int driver_version = 0;
        throw_on_error(cudaDriverGetVersion(&driver_version));
        if (driver_version == 0) throw gpu::Error("no NVIDIA driver is installed");
        throw_on_error(cudaGetDeviceCount(&device_count_));
    }

    int get_device_count() const noexcept override { return device_count_; }

    gpu::DeviceInfo query_device_info(int device) override {
        cudaDeviceProp properties{};
        throw_on_error(cudaGetDeviceProperties(&properties, device));
        std::array<char, 32> bus_id{};
        throw_on_error(cudaDeviceGetPCIBusId(bus_id.data(), bus_id.size(), device));

        gpu::DeviceInfo info;
        info.ordinal = device;
        info.name = properties.name;
        info.pci_bus_id = bus_id.data();
        info.compute_major = properties.major;
        info.compute_minor = properties.minor;
        info.multiprocessor_count = properties.multiProcessorCount;
        info.max_threads_per_block = properties.maxThreadsPerBlock;
        info.warp_size = properties.warpSize;
        info.shared_memory_per_block = properties.sharedMemPerBlock;
        info.total_memory = properties.totalGlobalMem;
        info.integrated = properties.integrated != 0;
        // The clock rate is in kHz, with two transfers per cycle. The bus width is in bits.
        const double transfers_per_second =
            2e3 * get_device_attribute(cudaDevAttrMemoryClockRate, device);
        info.memory_bandwidth = transfers_per_second *
                                get_device_attribute(cudaDevAttrGlobalMemoryBusWidth, device) / 8;
        const int mode = get_device_attribute(cudaDevAttrComputeMode, device);
        if (mode == cudaComputeModeProhibited) info.compute_mode = gpu::ComputeMode::prohibited;
        if (mode == cudaComputeModeExclusiveProcess)
            info.compute_mode = gpu::ComputeMode::exclusive;
        return info;
    }

    std::optional<int> find_current_device() override {
        if (!get_current_context()) return std::nullopt;
        int device = 0;
        throw_on_error(cudaGetDevice(&device));
        return device;
    }

    void set_device(int device) override { throw_on_error(cudaSetDevice(device)); }

    void* get_current_context() noexcept override {
        CUcontext context = nullptr;
        CudaDriverApi::get_instance().get_current_context(&context);
        return context;
    }

    void set_current_context(void* context) noexcept override {
        CudaDriverApi::get_instance().set_current_context(static_cast<CUcontext>(context));
    }

    bool has_context(int device) override {
        const CudaDriverApi& api = CudaDriverApi::get_instance();
        CUdevice handle = 0;
        unsigned flags = 0;
        int is_active = 0;
        return api.get_device(&handle, device) == CUDA_SUCCESS &&
               api.get_primary_context_state(handle, &flags, &is_active) == CUDA_SUCCESS &&
               is_active != 0;
    }

    void reset_device() noexcept override { ignore_error(cudaDeviceReset()); }

    std::size_t get_free_memory_bytes() override {
        std::size_t free_bytes = 0;
        std::size_t total_bytes = 0;
        throw_on_error(cudaMemGetInfo(&free_bytes, &total_bytes));
        return free_bytes;
    }

    gpu::KernelImage get_library_kernel_image() const noexcept override {
        return get_cuda_sum_image();
    }

    StreamHandle create_stream() override {
        StreamHandle stream = nullptr;
        throw_on_error(cudaStreamCreate(&stream));
        return stream;
    }

    StreamHandle create_nonblocking_stream() override {
        StreamHandle stream = nullptr;
        throw_on_error(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
        return stream;
    }

    std::uint64_t get_stream_id(StreamHandle stream) override {
        cudaStreamCaptureStatus capture_status{};
        throw_on_error(cudaStreamIsCapturing(stream, &capture_status));
        if (capture_status != cudaStreamCaptureStatusNone) {
            throw gpu::Error(
                "the stream is being captured, so its work does not execute; end the capture "
                "first");
        }
        unsigned long long stream_id = 0;
        throw_on_error(cudaStreamGetId(stream, &stream_id));
        return stream_id;
    }

    EventHandle create_event() override {
        EventHandle event = nullptr;
        throw_on_error(cudaEventCreateWithFlags(&event, cudaEventDisableTiming));
        return event;
    }

    void record_event(EventHandle event, StreamHandle stream) override {
        throw_on_error(cudaEventRecord(event, stream));
    }

    void stream_wait_event(StreamHandle stream, EventHandle event) override {
        throw_on_error(cudaStreamWaitEvent(stream, event));
    }

    bool query_event(EventHandle event) override {
        const RelaxedCaptureModeGuard relaxed_mode;
        const cudaError_t status = cudaEventQuery(event);
        if (status == cudaErrorNotReady) return false;
        throw_on_error(status);
        return true;
    }

    void synchronize(EventHandle event) override {
        const RelaxedCaptureModeGuard relaxed_mode;
        throw_on_error(cudaEventSynchronize(event));
    }

    void synchronize(StreamHandle stream) override {
        const RelaxedCaptureModeGuard relaxed_mode;
        throw_on_error(cudaStreamSynchronize(stream));
    }

    void begin_capture(StreamHandle stream) override {
        throw_on_error(cudaStreamBeginCapture(stream, cudaStreamCaptureModeRelaxed));
    }

    CapturedNodes get_capture_dependencies(StreamHandle stream) override {
        CUstreamCaptureStatus capture_status{};
        const CUgraphNode* nodes = nullptr;
        std::size_t node_count = 0;
        // For the errors of stream capture, `CUresult` and `cudaError_t` have the same values.
        check_status(CudaDriverApi::get_instance().get_capture_info(
            stream, &capture_status, nullptr, nullptr, &nodes, &node_count));
        if (capture_status != CU_STREAM_CAPTURE_STATUS_ACTIVE) {
            throw gpu::Error(
                "the callable made a CUDA call that cannot be captured, such as "
                "cudaStreamSynchronize; remove that call, or use a Graph that is not repeatable");
        }
        return {nodes, nodes + node_count};
    }

    void set_capture_dependencies(StreamHandle stream, CapturedNodes nodes) override {
        check_status(CudaDriverApi::get_instance().update_capture_dependencies(
            stream, nodes.data(), nodes.size(), CU_STREAM_SET_CAPTURE_DEPENDENCIES));
    }

    GraphExecHandle end_capture(StreamHandle stream) override {
        const RelaxedCaptureModeGuard relaxed_mode;
        cudaGraph_t graph = nullptr;
        throw_on_error(cudaStreamEndCapture(stream, &graph));
        const std::unique_ptr<CUgraph_st, decltype(&cudaGraphDestroy)> graph_owner(
            graph, cudaGraphDestroy);
        GraphExecHandle graph_exec = nullptr;
        throw_on_error(cudaGraphInstantiateWithFlags(&graph_exec, graph));
        return graph_exec;
    }

    void discard_capture(StreamHandle stream) noexcept override {
        cudaGraph_t graph = nullptr;
        if (cudaStreamEndCapture(stream, &graph) != cudaSuccess ||
            cudaGraphDestroy(graph) != cudaSuccess)
            clear_last_error();
    }

    void launch_graph(GraphExecHandle graph, StreamHandle stream) override {
        throw_on_error(cudaGraphLaunch(graph, stream));
    }

    void destroy_graph(GraphExecHandle graph) noexcept override {
        const RelaxedCaptureModeGuard relaxed_mode;
        ignore_error(cudaGraphExecDestroy(graph));
    }

    MemoryPoolHandle create_memory_pool(int device) override {
        const RelaxedCaptureModeGuard relaxed_mode;
        cudaMemPoolProps properties{};
        properties.allocType = cudaMemAllocationTypePinned;
        properties.location.type = cudaMemLocationTypeDevice;
        properties.location.id = device;
        MemoryPoolHandle pool = nullptr;
        throw_on_error(cudaMemPoolCreate(&pool, &properties));
        // With the default threshold of 0, each synchronization would release the unused memory.
        std::uint64_t threshold_bytes = UINT64_MAX;
        throw_on_error(
            cudaMemPoolSetAttribute(pool, cudaMemPoolAttrReleaseThreshold, &threshold_bytes));
        return pool;
    }

    void* try_allocate_async(MemoryPoolHandle pool, std::size_t size_bytes,
                             StreamHandle stream) override {
        const RelaxedCaptureModeGuard relaxed_mode;
        void* memory = nullptr;
        const cudaError_t status = cudaMallocFromPoolAsync(&memory, size_bytes, pool, stream);
        return check_allocation(status) ? memory : nullptr;
    }

    void free_async(void* memory, StreamHandle stream) noexcept override {
        const RelaxedCaptureModeGuard relaxed_mode;
        ignore_error(cudaFreeAsync(memory, stream));
    }

    void trim_memory_pool(MemoryPoolHandle pool) override {
        const RelaxedCaptureModeGuard relaxed_mode;
        throw_on_error(cudaMemPoolTrimTo(pool, 0));
    }

    void* try_allocate_pinned(std::size_t size_bytes) override {
        const RelaxedCaptureModeGuard relaxed_mode;
        constexpr unsigned flags = cudaHostAllocMapped | cudaHostAllocPortable;
        void* memory = nullptr;
        const cudaError_t status = cudaHostAlloc(&memory, size_bytes, flags);
        return check_allocation(status) ? memory : nullptr;
    }

    void free_pinned(void* memory) noexcept override {
        const RelaxedCaptureModeGuard relaxed_mode;
        ignore_error(cudaFreeHost(memory));
    }

    void memcpy_async(void* destination, const void* source, std::size_t size_bytes,
                      StreamHandle stream) override {
        throw_on_error(cudaMemcpyAsync(destination, source, size_bytes, cudaMemcpyDefault, stream));
    }

    void memcpy_peer_async(void* destination, int destination_device, const void* source,
                           int source_device, std::size_t size_bytes,
                           StreamHandle stream) override {
        throw_on_error(cudaMemcpyPeerAsync(destination, destination_device, source, source_device,
                                           size_bytes, stream));
    }

    void memset_async(void* memory, std::size_t size_bytes, StreamHandle stream) override {
        throw_on_error(cudaMemsetAsync(memory, 0, size_bytes, stream));
    }

    const FusedKernelDescriptor& get_sum_kernel(ElementType element_type) const noexcept override {
        return get_cuda_sum_kernel(element_type);
    }

    void check_status(int status) override { throw_on_error(static_cast<cudaError_t>(status)); }

private:
    int device_count_ = 0;
};

}  // namespace

Backend& Backend::get_instance() {
    static CudaBackend backend;
    return backend;
}

PointerAttributes Backend::get_pointer_attributes(const void* pointer) noexcept {
    unsigned memory_type = 0;
    unsigned is_managed = 0;
    int device = 0;
    CUdeviceptr address = 0;
    std::size_t size_bytes = 0;
    std::array attributes{CU_POINTER_ATTRIBUTE_MEMORY_TYPE, CU_POINTER_ATTRIBUTE_IS_MANAGED,
                          CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL,
                          CU_POINTER_ATTRIBUTE_RANGE_START_ADDR, CU_POINTER_ATTRIBUTE_RANGE_SIZE};
    std::array<void*, 5> values{&memory_type, &is_managed, &device, &address, &size_bytes};
    const auto query = CudaDriverApi::get_instance().get_pointer_attributes;
    // The query fails if CUDA is not initialized. All memory is pageable in that case.
    if (!query || query(attributes.size(), attributes.data(), values.data(),
                        reinterpret_cast<CUdeviceptr>(pointer)) != CUDA_SUCCESS) {
        return {};
    }
    PointerAttributes result{
        .device = device, .allocation_address = address, .allocation_bytes = size_bytes};
    if (is_managed != 0 || memory_type == CU_MEMORYTYPE_DEVICE) {
        result.memory_type = MemoryType::device;
    } else if (memory_type == CU_MEMORYTYPE_HOST) {
        result.memory_type = MemoryType::pinned;
    }
    return result;
}

}  // namespace PTL::detail
