// The tests' controls of the simulated backend: a machine with two small devices, on which each
// stream is a host thread and each kernel is a host function. It lets the GPU tests run without a
// GPU and under the sanitizers.
#pragma once

#include "gpu/backend/Backend.hh"
#include "tests/harness/FaultInjector.hh"

#include <atomic>
#include <functional>
#include <string>
#include <thread>

namespace test::simulation {

using PTL::detail::StreamHandle;

/// The state of a simulated device. A test may modify it while no other thread calls the backend.
/// The library caches `memory_bandwidth` at its first query.
struct Device {
    double memory_bandwidth = 1e9;
    bool is_busy = false;                 ///< If true, `Backend::set_device` fails.
    bool has_kernel_image = true;         ///< If false, the library's kernels fail to load.
    std::size_t other_process_bytes = 0;  ///< Subtracted from the reported free memory.
    std::atomic<bool> has_context{false};
};

Device& get_device(int ordinal);

/// Enqueues `work` on `stream`, or adds it to the stream's capture. A null `stream` is the legacy
/// default stream, which is ordered with every other stream.
void launch_work(StreamHandle stream, std::function<void()> work);

/// Sets the calling thread's last error, as a rejected launch does.
void inject_launch_error();
/// Simulates a kernel fault: no more work runs, and queries and waits throw `message`.
void inject_sticky_error(const std::string& message);

/// Allocates memory of the type and on the device that `attributes` specifies. Returns null if the
/// capacity for that type would be exceeded.
void* try_allocate_memory(PTL::detail::PointerAttributes attributes, std::size_t size_bytes);
void free_memory(void* memory);
/// Returns the total size of the device allocations and the pinned allocations.
std::size_t get_allocated_bytes();

/// Runs the items of a fused launch sequentially. Each `Call` takes its index count, and returns
/// its result or `void`. Injects a sticky error if the items' blocks do not partition the grid.
template <class Call>
void run_fused_kernel(const PTL::detail::FusedKernelParams& params, unsigned block_count) {
    using Entry = PTL::detail::FusedItemEntry<Call>;
    using Result = std::invoke_result_t<const Call&, std::size_t>;
    const auto* const entries = reinterpret_cast<const Entry*>(params.entries);
    unsigned assigned_block_count = 0;
    for (unsigned i = 0; i < params.item_count; ++i) {
        const auto& [extent, call] = entries[i];
        if (extent.first_block_index != assigned_block_count || extent.block_count == 0)
            return inject_sticky_error("an item's block range is empty or not adjacent");
        assigned_block_count += extent.block_count;
        if constexpr (std::is_void_v<Result>) {
            call(extent.index_count);
        } else {
            // The release pairs with the load in `CompletionEvent::is_result_written`.
            std::atomic_ref(static_cast<Result*>(params.results)[i])
                .store(call(extent.index_count), std::memory_order_release);
        }
    }
    if (assigned_block_count != block_count)
        inject_sticky_error("the items' block ranges do not cover the grid");
}

/// The simulated counterpart of `PTL::detail::fused_kernel_descriptor`.
template <class Call, class Result = std::invoke_result_t<const Call&, std::size_t>>
inline constexpr PTL::detail::FusedKernelDescriptor fused_kernel_descriptor{
    .entry_bytes = sizeof(PTL::detail::FusedItemEntry<Call>),
    .result_bytes = std::is_void_v<Result> ? 0 : sizeof(PTL::detail::StoredValue<Result>),
    .launch =
        [](const PTL::detail::FusedKernelParams& params, unsigned block_count,
           StreamHandle stream) noexcept {
            const FaultInjector::ScopedFaultSuppression suppression;
            launch_work(stream, [=] { run_fused_kernel<Call>(params, block_count); });
            // A real launch takes time, during which other threads may use the same stream.
            std::this_thread::yield();
            return 0;
        },
    .has_single_word_result = std::is_base_of_v<PTL::detail::SumArguments, Call>};

}  // namespace test::simulation
