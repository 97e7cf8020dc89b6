#pragma once

#include "PTL/gpu/Error.hh"
#include "gpu/backend/Backend.hh"

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <deque>
#include <memory>
#include <optional>
#include <vector>

namespace test {

/// A backend with one device and no threads, whose events complete only when the test says so. It
/// implements what the unit tests need, and aborts in every other function. Only `query_event` and
/// the static functions are thread-safe.
class FakeBackend final : public PTL::detail::Backend {
public:
    using EventHandle = PTL::detail::EventHandle;
    using StreamHandle = PTL::detail::StreamHandle;

    static void complete_event(EventHandle event) { get_flag(event) = true; }
    static bool is_event_complete(EventHandle event) { return get_flag(event); }

    /// A new event is complete, as in CUDA, and `record_event` makes it pending.
    EventHandle create_event() override {
        return reinterpret_cast<EventHandle>(&event_flags_.emplace_back(true));
    }
    void record_event(EventHandle event, StreamHandle /*stream*/) override {
        get_flag(event) = false;
    }
    bool query_event(EventHandle event) override {
        ++query_count;
        if (is_context_lost) throw PTL::gpu::Error("context lost");
        return is_event_complete(event);
    }
    void synchronize(EventHandle event) override { complete_event(event); }

    void* try_allocate_pinned(std::size_t size_bytes) override {
        if (is_out_of_pinned_memory) return nullptr;
        return pinned_allocations
            .emplace_back(std::make_unique_for_overwrite<std::byte[]>(size_bytes))
            .get();
    }

    int get_device_count() const noexcept override { return 1; }
    PTL::gpu::DeviceInfo query_device_info(int /*device*/) override { return {}; }
    std::optional<int> find_current_device() override { return 0; }
    StreamHandle create_stream() override { return nullptr; }
    StreamHandle create_nonblocking_stream() override { return nullptr; }
    PTL::detail::MemoryPoolHandle create_memory_pool(int /*device*/) override { return nullptr; }

    std::atomic<int> query_count{0};
    bool is_context_lost = false;
    bool is_out_of_pinned_memory = false;
    std::vector<std::unique_ptr<std::byte[]>> pinned_allocations;

private:
    using CapturedNodes = PTL::detail::CapturedNodes;
    using GraphExecHandle = PTL::detail::GraphExecHandle;
    using MemoryPoolHandle = PTL::detail::MemoryPoolHandle;

    static std::atomic<bool>& get_flag(EventHandle event) {
        return *reinterpret_cast<std::atomic<bool>*>(event);
    }

    // NOLINTBEGIN(readability-named-parameter)
    void set_device(int) override { std::abort(); }
    void* get_current_context() noexcept override { std::abort(); }
    void set_current_context(void*) noexcept override { std::abort(); }
    bool has_context(int) override { std::abort(); }
    void reset_device() noexcept override { std::abort(); }
    std::size_t get_free_memory_bytes() override { std::abort(); }
    PTL::gpu::KernelImage get_library_kernel_image() const noexcept override { std::abort(); }
    std::uint64_t get_stream_id(StreamHandle) override { std::abort(); }
    void stream_wait_event(StreamHandle, EventHandle) override { std::abort(); }
    void synchronize(StreamHandle) override { std::abort(); }
    void begin_capture(StreamHandle) override { std::abort(); }
    CapturedNodes get_capture_dependencies(StreamHandle) override { std::abort(); }
    void set_capture_dependencies(StreamHandle, CapturedNodes) override { std::abort(); }
    GraphExecHandle end_capture(StreamHandle) override { std::abort(); }
    void discard_capture(StreamHandle) noexcept override { std::abort(); }
    void launch_graph(GraphExecHandle, StreamHandle) override { std::abort(); }
    void destroy_graph(GraphExecHandle) noexcept override { std::abort(); }
    void* try_allocate_async(MemoryPoolHandle, std::size_t, StreamHandle) override { std::abort(); }
    void free_async(void*, StreamHandle) noexcept override { std::abort(); }
    void trim_memory_pool(MemoryPoolHandle) override { std::abort(); }
    void free_pinned(void*) noexcept override { std::abort(); }
    void memcpy_async(void*, const void*, std::size_t, StreamHandle) override { std::abort(); }
    void memcpy_peer_async(void*, int, const void*, int, std::size_t, StreamHandle) override {
        std::abort();
    }
    void memset_async(void*, std::size_t, StreamHandle) override { std::abort(); }
    const PTL::detail::FusedKernelDescriptor& get_sum_kernel(
        PTL::detail::ElementType) const noexcept override {
        std::abort();
    }
    void check_status(int) override { std::abort(); }
    // NOLINTEND(readability-named-parameter)

    std::deque<std::atomic<bool>> event_flags_;
};

}  // namespace test
