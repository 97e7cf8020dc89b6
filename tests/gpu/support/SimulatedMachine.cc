#include "tests/gpu/support/SimulatedMachine.hh"

#include <array>
#include <cstring>
#include <map>
#include <mutex>
#include <ranges>
#include <set>
#include <utility>

void CUgraphExec_st::run_nodes() const {
    std::set<const CUgraphNode_st*> visited;
    const std::function<void(const CUgraphNode_st*)> run_node = [&](const CUgraphNode_st* node) {
        if (!visited.insert(node).second) return;
        for (const CUgraphNode_st* dependency : node->dependencies) run_node(dependency);
        node->work();
    };
    for (const CUgraphNode_st& node : std::views::reverse(nodes)) run_node(&node);
}

namespace test::simulation {
namespace {

using PTL::detail::MemoryType;
using PTL::detail::PointerAttributes;

constexpr std::size_t pinned_capacity_bytes = std::size_t{512} << 20;

/// The state of the simulation. Each stream has a thread that runs its work in FIFO order, without
/// holding `mutex`. `mutex` protects the streams and every other member but the last two.
struct Machine {
    std::mutex mutex;
    std::condition_variable work_completed;
    std::deque<CUstream_st> streams;
    std::deque<CUevent_st> events;
    StreamHandle default_stream = nullptr;
    std::map<const char*, PointerAttributes> allocations;
    std::size_t device_bytes = 0;
    std::size_t pinned_bytes = 0;
    std::string sticky_error;  ///< Empty until `inject_sticky_error`.

    std::atomic<int> pending_free_count{0};
    std::array<Device, device_count> devices;
};

Machine& machine =
    *new Machine;  // Never destroyed: the stream threads run until the process exits.
thread_local int last_error = 0;

void run_stream_thread(StreamHandle stream) {
    const FaultInjector::ScopedFaultSuppression suppression;
    std::unique_lock lock(machine.mutex);
    for (;;) {
        stream->work_available.wait(lock, [&] { return !stream->pending_work.empty(); });
        const std::function<void()> work = std::move(stream->pending_work.front());
        stream->pending_work.pop_front();
        if (machine.sticky_error.empty()) {
            lock.unlock();
            work();
            lock.lock();
        }
        ++stream->completed_count;
        machine.work_completed.notify_all();
    }
}

// The caller of a `_locked` function must hold `machine.mutex`.

bool is_complete_locked(const CUevent_st& position) {
    return !position.stream || position.stream->completed_count >= position.launched_count;
}

StreamHandle create_stream_locked() {
    StreamHandle stream = &machine.streams.emplace_back();
    std::thread(run_stream_thread, stream).detach();
    return stream;
}

void enqueue_work_locked(StreamHandle stream, std::function<void()> work) {
    stream->pending_work.push_back(std::move(work));
    ++stream->launched_count;
    stream->work_available.notify_one();
}

void throw_if_sticky_error_locked() {
    if (!machine.sticky_error.empty()) throw PTL::gpu::Error(machine.sticky_error);
}

std::size_t& get_used_bytes_locked(MemoryType memory_type) {
    return memory_type == MemoryType::device ? machine.device_bytes : machine.pinned_bytes;
}

}  // namespace

Device& get_device(int ordinal) {
    return machine.devices.at(static_cast<std::size_t>(ordinal));
}

int get_ordinal(const Device& device) {
    return static_cast<int>(&device - machine.devices.data());
}

int use_current_device() {
    if (!current_context) current_context = &get_device(0);
    current_context->has_context = true;
    return get_ordinal(*current_context);
}

StreamHandle create_stream() {
    const std::lock_guard lock(machine.mutex);
    return create_stream_locked();
}

PTL::detail::EventHandle create_event() {
    const std::lock_guard lock(machine.mutex);
    return &machine.events.emplace_back();
}

void launch_work(StreamHandle stream, std::function<void()> work) {
    const FaultInjector::ScopedFaultSuppression suppression;
    use_current_device();
    if (CUgraphExec_st* const graph = stream ? stream->capture.get() : nullptr) {
        graph->nodes.push_back(
            {.work = std::move(work), .dependencies = graph->capture_dependencies});
        graph->capture_dependencies = {&graph->nodes.back()};
        return;
    }
    const std::lock_guard lock(machine.mutex);
    if (!machine.default_stream) machine.default_stream = create_stream_locked();
    if (!stream) stream = machine.default_stream;
    for (CUstream_st& other : machine.streams) {
        // The default stream waits for all other streams, and they wait for the default stream.
        const bool is_ordered =
            (stream == machine.default_stream) != (&other == machine.default_stream);
        const CUevent_st position{.stream = &other, .launched_count = other.launched_count};
        if (is_ordered && !is_complete_locked(position))
            enqueue_work_locked(stream, [position] { wait_for_position(position); });
    }
    enqueue_work_locked(stream, std::move(work));
}

CUevent_st get_stream_position(StreamHandle stream) {
    const std::lock_guard lock(machine.mutex);
    throw_if_sticky_error_locked();
    if (!stream) stream = machine.default_stream;
    return {.stream = stream, .launched_count = stream ? stream->launched_count : 0};
}

bool query_position(const CUevent_st& position) {
    const std::lock_guard lock(machine.mutex);
    throw_if_sticky_error_locked();
    return is_complete_locked(position);
}

void wait_for_position(CUevent_st position) {
    std::unique_lock lock(machine.mutex);
    machine.work_completed.wait(
        lock, [&] { return is_complete_locked(position) || !machine.sticky_error.empty(); });
}

void inject_launch_error() {
    last_error = 1;
}

void inject_sticky_error(const std::string& message) {
    const std::lock_guard lock(machine.mutex);
    machine.sticky_error = message;
}

void* try_allocate_memory(PointerAttributes attributes, std::size_t size_bytes) {
    const FaultInjector::ScopedFaultSuppression suppression;
    const std::lock_guard lock(machine.mutex);
    const std::size_t capacity_bytes = attributes.memory_type == MemoryType::device
                                           ? device_capacity_bytes
                                           : pinned_capacity_bytes;
    std::size_t& used_bytes = get_used_bytes_locked(attributes.memory_type);
    if (used_bytes + size_bytes > capacity_bytes) return nullptr;
    used_bytes += size_bytes;
    char* const memory = new char[size_bytes];
    attributes.allocation_address = reinterpret_cast<std::uintptr_t>(memory);
    attributes.allocation_bytes = size_bytes;
    machine.allocations[memory] = attributes;
    return memory;
}

void free_memory(void* memory) {
    const std::lock_guard lock(machine.mutex);
    const PointerAttributes attributes =
        machine.allocations.extract(static_cast<char*>(memory)).mapped();
    get_used_bytes_locked(attributes.memory_type) -= attributes.allocation_bytes;
    // Poison the memory, so that a use after free gives wrong results without a sanitizer too.
    std::memset(memory, 0xA5, attributes.allocation_bytes);
    delete[] static_cast<char*>(memory);
}

void free_memory_async(void* memory, StreamHandle stream) {
    ++machine.pending_free_count;
    launch_work(stream, [memory] {
        free_memory(memory);
        --machine.pending_free_count;
    });
}

void wait_for_pending_frees() {
    std::unique_lock lock(machine.mutex);
    machine.work_completed.wait(
        lock, [] { return machine.pending_free_count == 0 || !machine.sticky_error.empty(); });
}

std::size_t get_allocated_bytes() {
    const std::lock_guard lock(machine.mutex);
    return machine.device_bytes + machine.pinned_bytes;
}

PointerAttributes find_allocation(const void* pointer) {
    const std::lock_guard lock(machine.mutex);
    const auto next = machine.allocations.upper_bound(static_cast<const char*>(pointer));
    if (next == machine.allocations.begin()) return {};
    const PointerAttributes& attributes = std::prev(next)->second;
    return attributes.get_remaining_bytes(pointer) != 0 ? attributes : PointerAttributes();
}

}  // namespace test::simulation

// NOLINTNEXTLINE(readability-identifier-naming): `ptl_take_cuda_error` links to this name.
extern "C" int cudaGetLastError() {
    return std::exchange(test::simulation::last_error, 0);
}
