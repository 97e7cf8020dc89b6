// The `Backend` of the simulated machine. It rejects the calls that CUDA rejects, and it fails the
// call that `device_fault_injector` selects.

#include "tests/gpu/support/SimulatedBackend.hh"

#include "tests/gpu/support/SimulatedMachine.hh"

#include <cstring>
#include <format>
#include <numeric>

namespace test::simulation {
namespace {

using PTL::detail::CapturedNodes;
using PTL::detail::ElementType;
using PTL::detail::EventHandle;
using PTL::detail::GraphExecHandle;
using PTL::detail::MemoryPoolHandle;
using PTL::detail::MemoryType;
using PTL::detail::PointerAttributes;
using PTL::gpu::Error;

void throw_if_fault_injected() {
    if (device_fault_injector.should_fail()) throw Error("injected fault");
}

template <class T, class Accumulator>
struct SumCall : PTL::detail::SumArguments {
    Accumulator operator()(std::size_t /*vector_count*/) const {
        const auto* const elements = static_cast<const T*>(data);
        const auto add = [](Accumulator sum, T value) {
            return sum + static_cast<Accumulator>(value);
        };
        return std::accumulate(elements, elements + element_count, Accumulator{}, add);
    }
};

class SimulatedBackend final : public PTL::detail::Backend {
public:
    int get_device_count() const noexcept override { return device_count; }

    PTL::gpu::DeviceInfo query_device_info(int device) override {
        return {.ordinal = device,
                .name = "Simulated",
                .pci_bus_id = std::format("0000:{:02}:00.0", device),
                .compute_major = 9,
                .compute_minor = 0,
                .multiprocessor_count = 1,
                .max_threads_per_block = 1024,
                .warp_size = 32,
                .shared_memory_per_block = 49152,
                .total_memory = device_capacity_bytes,
                .memory_bandwidth = get_device(device).memory_bandwidth};
    }

    std::optional<int> find_current_device() override {
        return current_context ? std::optional(get_ordinal(*current_context)) : std::nullopt;
    }

    void set_device(int device) override {
        if (get_device(device).is_busy) throw Error("another process has exclusive access");
        current_context = &get_device(device);
        use_current_device();
    }

    void* get_current_context() noexcept override { return current_context; }

    void set_current_context(void* context) noexcept override {
        current_context = static_cast<Device*>(context);
    }

    bool has_context(int device) override { return get_device(device).has_context; }

    void reset_device() noexcept override { get_device(use_current_device()).has_context = false; }

    std::size_t get_free_memory_bytes() override {
        return device_capacity_bytes - get_device(use_current_device()).other_process_bytes;
    }

    PTL::gpu::KernelImage get_library_kernel_image() const noexcept override {
        return {.load = [](const void* /*kernel*/) noexcept {
            return get_device(use_current_device()).has_kernel_image ? 0 : 1;
        }};
    }

    StreamHandle create_stream() override {
        use_current_device();
        return simulation::create_stream();
    }

    /// Unlike CUDA's, this stream is ordered with the default stream too.
    StreamHandle create_nonblocking_stream() override { return create_stream(); }

    std::uint64_t get_stream_id(StreamHandle stream) override {
        return reinterpret_cast<std::uintptr_t>(stream);
    }

    EventHandle create_event() override {
        throw_if_fault_injected();
        use_current_device();
        return simulation::create_event();
    }

    void record_event(EventHandle event, StreamHandle stream) override {
        throw_if_fault_injected();
        launch_work(stream, [] {});  // Adds the implicit waits of the default stream.
        *event = get_stream_position(stream);
    }

    void stream_wait_event(StreamHandle stream, EventHandle event) override {
        throw_if_fault_injected();
        launch_work(stream, [position = *event] { wait_for_position(position); });
    }

    bool query_event(EventHandle event) override {
        use_current_device();
        return query_position(*event);
    }

    void synchronize(EventHandle event) override {
        wait_for_position(*event);
        query_event(event);  // Throws if a sticky error ended the wait.
    }

    void synchronize(StreamHandle stream) override {
        wait_for_position(get_stream_position(stream));
    }

    void begin_capture(StreamHandle stream) override {
        throw_if_fault_injected();
        stream->capture = std::make_unique<CUgraphExec_st>();
    }

    CapturedNodes get_capture_dependencies(StreamHandle stream) override {
        throw_if_fault_injected();
        return stream->capture->capture_dependencies;
    }

    void set_capture_dependencies(StreamHandle stream, CapturedNodes nodes) override {
        stream->capture->capture_dependencies = nodes;
    }

    GraphExecHandle end_capture(StreamHandle stream) override { return stream->capture.release(); }

    void discard_capture(StreamHandle stream) noexcept override { stream->capture.reset(); }

    void launch_graph(GraphExecHandle graph, StreamHandle stream) override {
        throw_if_fault_injected();
        launch_work(stream, [graph] { graph->run_nodes(); });
    }

    void destroy_graph(GraphExecHandle graph) noexcept override {
        // The default stream waits for the launches of `graph` that are in flight.
        launch_work(nullptr, [graph] { delete graph; });
    }

    MemoryPoolHandle create_memory_pool(int /*device*/) override { return nullptr; }

    void* try_allocate_async(MemoryPoolHandle /*pool*/, std::size_t size_bytes,
                             StreamHandle stream) override {
        throw_if_fault_injected();
        const PointerAttributes attributes{.memory_type = MemoryType::device,
                                           .device = use_current_device()};
        if (void* const memory = try_allocate_memory(attributes, size_bytes)) {
            get_stream_position(stream);  // Throws after a sticky error.
            return memory;
        }
        // Like CUDA, wait for the pending frees and retry before reporting out of memory.
        wait_for_pending_frees();
        return try_allocate_memory(attributes, size_bytes);
    }

    void free_async(void* memory, StreamHandle stream) noexcept override {
        free_memory_async(memory, stream);
    }

    void trim_memory_pool(MemoryPoolHandle /*pool*/) override {}

    void* try_allocate_pinned(std::size_t size_bytes) override {
        throw_if_fault_injected();
        return try_allocate_memory(
            {.memory_type = MemoryType::pinned, .device = use_current_device()}, size_bytes);
    }

    void free_pinned(void* memory) noexcept override {
        use_current_device();
        free_memory(memory);
    }

    void memcpy_async(void* destination, const void* source, std::size_t size_bytes,
                      StreamHandle stream) override {
        throw_if_fault_injected();
        for (const PointerAttributes& attributes :
             {find_allocation(destination), find_allocation(source)}) {
            if (attributes.memory_type == MemoryType::pageable)
                throw Error("a copy of pageable memory was not staged");
            if (attributes.memory_type == MemoryType::device &&
                attributes.device != use_current_device())
                throw Error("invalid argument");
        }
        launch_work(stream, [=] { std::memcpy(destination, source, size_bytes); });
    }

    void memcpy_peer_async(void* destination, int destination_device, const void* source,
                           int source_device, std::size_t size_bytes,
                           StreamHandle stream) override {
        if (find_allocation(destination).device != destination_device ||
            find_allocation(source).device != source_device)
            throw Error("invalid argument");
        launch_work(stream, [=] { std::memcpy(destination, source, size_bytes); });
    }

    void memset_async(void* memory, std::size_t size_bytes, StreamHandle /*stream*/) override {
        std::memset(memory, 0, size_bytes);
    }

    const PTL::detail::FusedKernelDescriptor& get_sum_kernel(
        ElementType element_type) const noexcept override {
        switch (element_type) {
            case ElementType::float32:
                return fused_kernel_descriptor<SumCall<float, double>>;
            case ElementType::float64:
                return fused_kernel_descriptor<SumCall<double, double>>;
            case ElementType::int32:
                return fused_kernel_descriptor<SumCall<std::int32_t, std::uint64_t>>;
            case ElementType::uint32:
                return fused_kernel_descriptor<SumCall<std::uint32_t, std::uint64_t>>;
            case ElementType::bits64:
                break;
        }
        return fused_kernel_descriptor<SumCall<std::uint64_t, std::uint64_t>>;
    }

    void check_status(int status) override {
        throw_if_fault_injected();
        if (status != 0) throw Error("invalid configuration argument");
    }
};

}  // namespace
}  // namespace test::simulation

namespace PTL::detail {

Backend& Backend::get_instance() {
    static test::simulation::SimulatedBackend backend;
    return backend;
}

PointerAttributes Backend::get_pointer_attributes(const void* pointer) noexcept {
    return test::simulation::find_allocation(pointer);
}

}  // namespace PTL::detail
