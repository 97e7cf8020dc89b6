#include "os/Affinity.hh"

#include <sched.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstring>
#include <fstream>
#include <string_view>
#include <system_error>
#include <thread>

namespace PTL::os {
namespace {

/// Holds the kernel's maximum of 8,192 CPUs.
using AffinityMask = std::array<cpu_set_t, 8>;

/// The thread id that stands for the caller in `sched_getaffinity` and `sched_setaffinity`.
constexpr pid_t calling_thread = 0;

/// Returns the affinity mask of `thread_id`, or `fallback` if the system does not report it.
std::vector<int> read_affinity(pid_t thread_id, const std::vector<int>& fallback) {
    AffinityMask mask{};
    if (sched_getaffinity(thread_id, sizeof mask, mask.data()) != 0) return fallback;
    std::vector<int> cpus;
    const auto cpu_count = static_cast<std::size_t>(CPU_COUNT_S(sizeof mask, mask.data()));
    for (std::size_t cpu = 0; cpus.size() < cpu_count; ++cpu) {
        if (CPU_ISSET_S(cpu, sizeof mask, mask.data())) cpus.push_back(static_cast<int>(cpu));
    }
    return cpus;
}

/// Returns true if the initial environment of `process_id` contains `variable_name`.
bool has_initial_variable(pid_t process_id, const std::string& variable_name) {
    std::ifstream environment("/proc/" + std::to_string(process_id) + "/environ");
    const std::string prefix = variable_name + '=';
    for (std::string entry; std::getline(environment, entry, '\0');) {
        if (entry.starts_with(prefix)) return true;
    }
    return false;
}

/// Returns the id of the parent of `process_id`, or 0 if it has none.
pid_t get_parent_process_id(pid_t process_id) {
    constexpr std::string_view prefix = "PPid:";
    std::ifstream status("/proc/" + std::to_string(process_id) + "/status");
    for (std::string line; std::getline(status, line);) {
        if (line.starts_with(prefix)) return std::stoi(line.substr(prefix.size()));
    }
    return 0;
}

}  // namespace

std::vector<int> get_thread_affinity() {
    return read_affinity(calling_thread, {0});
}

void set_thread_affinity(const std::vector<int>& cpus) {
    AffinityMask mask{};
    // A CPU number that is out of range sets no bit, and the system call rejects an empty mask.
    for (const int cpu : cpus) CPU_SET_S(static_cast<std::size_t>(cpu), sizeof mask, mask.data());
    if (sched_setaffinity(calling_thread, sizeof mask, mask.data()) == 0) return;
    throw std::system_error(errno, std::generic_category());
}

std::vector<int> get_process_affinity() {
    return read_affinity(getpid(), {0});
}

std::vector<int> get_launcher_affinity(const std::string& variable_name) {
    pid_t ancestor_id = getppid();
    while (ancestor_id != 0 && has_initial_variable(ancestor_id, variable_name))
        ancestor_id = get_parent_process_id(ancestor_id);
    return ancestor_id == 0 ? std::vector<int>() : read_affinity(ancestor_id, {});
}

std::size_t get_available_cpu_count() {
    std::size_t cpu_count = 0;
    // The kernel reduces a full mask to the cpuset, however the cgroups are mounted. A temporary
    // thread does this, so that the caller's mask does not change.
    std::thread([&cpu_count] {
        AffinityMask full_mask;
        std::memset(full_mask.data(), 0xFF, sizeof full_mask);
        sched_setaffinity(calling_thread, sizeof full_mask, full_mask.data());
        cpu_count = get_thread_affinity().size();
    }).join();
    return cpu_count;
}

}  // namespace PTL::os
