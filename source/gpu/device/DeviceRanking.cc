#include "gpu/device/DeviceRanking.hh"

#include "PTL/detail/os/Assert.hh"

#include <algorithm>
#include <expected>
#include <format>
#include <functional>
#include <tuple>

namespace PTL::detail {
namespace {

using gpu::DeviceInfo;

/// Checks the attributes of `device`. The error describes the first requirement that it does not
/// meet, as the predicate of a sentence whose subject is the device.
std::expected<void, std::string> check_attributes(const DeviceInfo& device,
                                                  const gpu::Requirements& requirements) {
    if (device.compute_mode == gpu::ComputeMode::prohibited)
        return std::unexpected("has compute mode \"prohibited\"");
    if (std::tie(device.compute_major, device.compute_minor) <
        std::tie(requirements.compute_major, requirements.compute_minor)) {
        return std::unexpected(std::format(
            "has compute capability {}.{}, less than the required {}.{}", device.compute_major,
            device.compute_minor, requirements.compute_major, requirements.compute_minor));
    }
    const std::size_t required_bytes =
        std::max(requirements.total_memory, requirements.free_memory);
    if (device.total_memory < required_bytes) {
        return std::unexpected(
            format_memory_shortfall("memory", device.total_memory, required_bytes));
    }
    if (requirements.integrated.value_or(device.integrated) == device.integrated) return {};
    return std::unexpected(device.integrated ? "is integrated, and a discrete device is required"
                                             : "is discrete, and an integrated device is required");
}

/// Returns a key that is greater for a better device. Memory bandwidth precedes the multiprocessor
/// count, because only bandwidth is comparable across GPU generations. The lower ordinal wins ties.
auto get_ranking_key(const DeviceInfo& device) {
    return std::tuple(!device.integrated, device.memory_bandwidth, device.multiprocessor_count,
                      device.compute_major, device.compute_minor, device.total_memory,
                      -device.ordinal);
}

}  // namespace

gpu::DeviceRanking rank_devices(std::span<const DeviceInfo> devices,
                                const gpu::Requirements& requirements,
                                const SelectionHints& hints) {
    gpu::DeviceRanking ranking;
    std::vector<int>& candidates = ranking.candidates;
    for (const DeviceInfo& device : devices) {
        PTL_ASSERT(device.ordinal == &device - devices.data());
        if (hints.ordinal.value_or(device.ordinal) != device.ordinal) continue;
        if (const auto result = check_attributes(device, requirements)) {
            candidates.push_back(device.ordinal);
        } else {
            ranking.refusals.push_back(format_device_name(device) + ' ' + result.error());
        }
    }

    if (hints.ordinal) {
        ranking.reason =
            std::format("{} specifies device {}", hints.ordinal_source, *hints.ordinal);
        if (candidates.empty() && ranking.refusals.empty())
            ranking.refusals.push_back(format_invalid_ordinal(*hints.ordinal, devices.size()));
    } else if (hints.local_rank) {
        const int rank = hints.local_rank->rank;
        ranking.reason = std::format("local rank {}, from {}, modulo the suitable devices", rank,
                                     hints.local_rank->source);
        if (!candidates.empty())
            std::ranges::rotate(candidates, candidates.begin() + (rank % std::ssize(candidates)));
    } else {
        ranking.reason = "the devices are ranked by their attributes";
        std::ranges::sort(candidates, std::greater{}, [devices](int ordinal) {
            return get_ranking_key(devices[static_cast<std::size_t>(ordinal)]);
        });
    }
    return ranking;
}

std::string format_device_name(const DeviceInfo& device) {
    return std::format("device {} ({})", device.ordinal, device.name);
}

std::string format_memory_shortfall(std::string_view memory_kind, std::size_t available_bytes,
                                    std::size_t required_bytes) {
    PTL_ASSERT(available_bytes < required_bytes);
    // One value is rounded down and the other up, so that the two numbers always differ.
    return std::format("has {} MiB of {}, less than the required {} MiB", available_bytes >> 20,
                       memory_kind, ((required_bytes - 1) >> 20) + 1);
}

std::string format_invalid_ordinal(int ordinal, std::size_t device_count) {
    return std::format("there is no device {}; the visible devices are 0 to {}", ordinal,
                       device_count - 1);
}

}  // namespace PTL::detail
