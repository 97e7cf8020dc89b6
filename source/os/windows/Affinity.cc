// A CPU's number is 64 times its processor group, plus its index in that group. A thread's affinity
// mask is confined to one group.

#include "os/Affinity.hh"

#include <windows.h>

#include <algorithm>
#include <bitset>
#include <iterator>
#include <system_error>

namespace PTL::os {
namespace {

constexpr int cpus_per_group = 8 * sizeof(KAFFINITY);
using GroupMask = std::bitset<cpus_per_group>;

GROUP_AFFINITY get_thread_group_affinity() noexcept {
    GROUP_AFFINITY affinity{};
    GetThreadGroupAffinity(GetCurrentThread(), &affinity);
    return affinity;
}

/// Returns the numbers of the CPUs that `mask` selects in the processor group `group_index`.
std::vector<int> list_cpus(int group_index, GroupMask mask) {
    std::vector<int> cpus;
    for (int index = 0; index < cpus_per_group; ++index) {
        if (mask[static_cast<std::size_t>(index)])
            cpus.push_back((group_index * cpus_per_group) + index);
    }
    return cpus;
}

/// Returns the subset of `cpus` in the processor group that contains most of them.
GROUP_AFFINITY select_widest_group(const std::vector<int>& cpus) {
    std::vector<GroupMask> masks(GetActiveProcessorGroupCount());
    for (const int cpu : cpus) {
        const auto number = static_cast<std::size_t>(cpu);
        masks[number / cpus_per_group].set(number % cpus_per_group);
    }
    const auto widest =
        std::ranges::max_element(masks, {}, [](GroupMask mask) { return mask.count(); });
    GROUP_AFFINITY affinity{};
    affinity.Group = static_cast<WORD>(widest - masks.begin());
    affinity.Mask = static_cast<KAFFINITY>(widest->to_ullong());
    return affinity;
}

}  // namespace

std::vector<int> get_thread_affinity() {
    const GROUP_AFFINITY affinity = get_thread_group_affinity();
    return list_cpus(affinity.Group, affinity.Mask);
}

void set_thread_affinity(const std::vector<int>& cpus) {
    // The system call rejects a mask with a CPU outside the process's mask, and interprets an empty
    // mask as the whole group.
    std::vector<int> usable_cpus;
    std::ranges::set_intersection(cpus, get_process_affinity(), std::back_inserter(usable_cpus));
    if (usable_cpus.empty())
        throw std::system_error(std::make_error_code(std::errc::invalid_argument));

    const GROUP_AFFINITY affinity = select_widest_group(usable_cpus);
    if (SetThreadGroupAffinity(GetCurrentThread(), &affinity, nullptr)) return;
    throw std::system_error(static_cast<int>(GetLastError()), std::system_category());
}

std::vector<int> get_process_affinity() {
    DWORD_PTR process_mask = 0;
    DWORD_PTR system_mask = 0;
    GetProcessAffinityMask(GetCurrentProcess(), &process_mask, &system_mask);
    // A process that has a restricted mask is confined to one group.
    if (process_mask != system_mask)
        return list_cpus(get_thread_group_affinity().Group, process_mask);

    std::vector<int> cpus;
    for (WORD group_index = 0; group_index < GetActiveProcessorGroupCount(); ++group_index) {
        const auto cpu_count = static_cast<int>(GetActiveProcessorCount(group_index));
        for (int index = 0; index < cpu_count; ++index)
            cpus.push_back((group_index * cpus_per_group) + index);
    }
    return cpus;
}

std::vector<int> get_launcher_affinity(const std::string& /*variable_name*/) {
    return {};
}

std::size_t get_available_cpu_count() {
    return get_process_affinity().size();  // No thread can run outside the process's mask.
}

}  // namespace PTL::os
