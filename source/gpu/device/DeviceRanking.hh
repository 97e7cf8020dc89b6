// The order in which device selection tries devices, and the text of its messages. These are pure
// functions: none queries the machine.
#pragma once

#include "PTL/Host.hh"
#include "PTL/gpu/Selection.hh"

#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <string_view>

namespace PTL::detail {

/// The preferences of the application and of the environment. `ordinal` takes precedence.
struct SelectionHints {
    std::optional<int> ordinal{};  ///< The only acceptable device.
    std::string ordinal_source{};  ///< What specified `ordinal`, for messages: "CUDA_DEVICE".
    std::optional<LocalRank> local_rank{};
};

/// Lists the `devices` that meet `requirements`, in the order in which to try them, with the reason
/// for rejecting each other device. `devices[i].ordinal` must be `i`. Ignores the requirements
/// that need a context: kernel images and free memory, except that total memory must cover it.
gpu::DeviceRanking rank_devices(std::span<const gpu::DeviceInfo> devices,
                                const gpu::Requirements& requirements, const SelectionHints& hints);

/// Returns text such as "device 1 (Tesla T4)".
std::string format_device_name(const gpu::DeviceInfo& device);

/// Returns text such as "has 100 MiB of free memory, less than the required 200 MiB", where
/// `memory_kind` is "free memory". `available_bytes` must be less than `required_bytes`.
std::string format_memory_shortfall(std::string_view memory_kind, std::size_t available_bytes,
                                    std::size_t required_bytes);

/// Returns text such as "there is no device 5; the visible devices are 0 to 3".
std::string format_invalid_ordinal(int ordinal, std::size_t device_count);

}  // namespace PTL::detail
