// The data layout that the library and a fused kernel share. A fused launch runs several work items
// in one kernel launch: the host packs their closures into the kernel's parameter and assigns each
// item a contiguous range of blocks. docs/architecture/gpu.md describes how items are collected.
#pragma once

#include "PTL/detail/gpu/GpuWorkItem.hh"
#include "PTL/detail/os/Assert.hh"
#include "PTL/gpu/Handles.hh"

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>

namespace PTL::detail {

/// The size of one item, and the blocks of the launch that process it. The library sets the two
/// block fields at launch. The ranges of consecutive items are adjacent and not empty.
struct ItemExtent {
    std::size_t index_count;
    std::uint32_t first_block_index;
    std::uint32_t block_count;
};

/// One item in the kernel parameter. `extent` must be the first member: the library accesses it
/// without knowing `Call`.
template <class Call>
struct FusedItemEntry {
    ItemExtent extent;
    Call call;
};

/// The only parameter of a fused kernel. It fills 4 KiB, the limit that every device supports.
struct FusedKernelParams {
    /// The number of threads in each block.
    static constexpr unsigned block_size = 256;
    /// The number of contiguous indices that a block of a reduction processes in one iteration.
    static constexpr std::size_t reduce_tile_size = std::size_t{8} * block_size;
    static constexpr std::size_t entry_capacity_bytes = 4064;
    /// The maximum size of one item's result.
    static constexpr std::size_t max_item_result_bytes = 256;

    // Only reductions use these three arrays.
    void* results;          ///< One result for each item, in pinned host memory.
    void* partial_results;  ///< One result for each block, in device memory.
    /// For each item, the number of its blocks that have stored a partial result. Every count is
    /// zero before and after the launch.
    unsigned* finished_block_counts;

    std::uint32_t item_count;
    /// The number of contiguous indices that a block of a `for_each` processes in one iteration.
    std::uint32_t for_each_tile_size;
    /// `item_count` objects of type `FusedItemEntry<Call>`.
    alignas(16) unsigned char entries[entry_capacity_bytes];
};

static_assert(sizeof(FusedKernelParams) == 4096);

/// The type-erased description of the fused kernel for one `Call` type. Items are fused only if
/// their descriptors have the same address and their names are equal.
struct FusedKernelDescriptor {
    std::size_t entry_bytes;   ///< The size of `FusedItemEntry<Call>`.
    std::size_t result_bytes;  ///< The size of one result, or 0 if the kernel is no reduction.
    /// Launches the kernel with `block_count` blocks, and returns a `cudaError_t`.
    int (*launch)(const FusedKernelParams& params, unsigned block_count,
                  cudaStream_t stream) noexcept;
    /// True if an item's only effect is one atomic 8-byte store of its result. The host can then
    /// detect completion by polling the result, before the launch's event completes.
    bool has_single_word_result = false;
};

/// Submits the item of `state` to the calling thread's device. `entry` points to its
/// `FusedItemEntry`, which is copied bytewise.
PTL_API void submit_fused_entry(FutureState& state, std::string_view name,
                                const FusedKernelDescriptor& kernel, const void* entry,
                                FutureStateVector dependencies);

/// The future state of an item whose value is what its kernel wrote to `results`, or `void`.
template <class T>
class GpuResultState : public GpuFutureState<T> {
public:
    void complete_item(const void* result) noexcept override {
        if (!result) return;
        if constexpr (std::is_void_v<T>) {
            this->store_result([] { return Unit{}; });
        } else {
            this->store_result([result] { return *static_cast<const T*>(result); });
        }
    }
};

/// A `GpuResultState` that owns the item's `Call`. The device receives only a bytewise copy, so the
/// original keeps the resources that it owns alive until the item is complete.
template <class T, class Call>
class FusedState final : public GpuResultState<T> {
public:
    explicit FusedState(FusedItemEntry<Call>&& item_entry) : entry(std::move(item_entry)) {}

    void complete_item(const void* result) noexcept override {
        entry.reset();
        GpuResultState<T>::complete_item(result);
    }

    std::optional<FusedItemEntry<Call>> entry;
};

/// Submits `call` as a fusable item of `index_count` indices, and returns its future. `kernel` must
/// be the descriptor for `Call`.
template <class T, class Call>
Future<T> submit_fused_call(std::string_view name, const FusedKernelDescriptor& kernel,
                            std::size_t index_count, Call call, FutureStateVector dependencies) {
    static_assert(sizeof(FusedItemEntry<Call>) <= FusedKernelParams::entry_capacity_bytes,
                  "a device callable must not exceed 4,048 bytes; store larger data in a Buffer");
    static_assert(alignof(Call) <= 16, "the alignment of a device callable must not exceed 16");
    PTL_ASSERT(kernel.entry_bytes == sizeof(FusedItemEntry<Call>));
    auto state =
        make_state<FusedState<T, Call>>(FusedItemEntry<Call>{{index_count, 0, 0}, std::move(call)});
    submit_fused_entry(*state, name, kernel, &*state->entry, std::move(dependencies));
    return FutureAccess::make_future<T>(std::move(state));
}

}  // namespace PTL::detail
