#include "os/CpuCount.hh"

#include "os/Affinity.hh"

#include <filesystem>
#include <fstream>
#include <set>
#include <sstream>

namespace PTL::os {
namespace {

/// Returns true if the comma-separated list `controllers` contains "cpu".
bool has_cpu_controller(const std::string& controllers) {
    return ("," + controllers + ",").contains(",cpu,");
}

/// A mounted cgroup hierarchy that can hold CPU quotas.
struct CgroupHierarchy {
    bool is_version_2;
    /// The cgroup that appears at `mount_point`. In a container it is often the process's own.
    std::string mounted_cgroup;
    std::string mount_point;
};

/// Parses /proc/self/mountinfo, whose lines have the form
/// "id parent_id device root mount_point options [optional fields] - type source super_options".
std::vector<CgroupHierarchy> list_cpu_hierarchies(const std::string& root_directory) {
    std::vector<CgroupHierarchy> hierarchies;
    std::ifstream mounts(root_directory + "/proc/self/mountinfo");
    for (std::string line; std::getline(mounts, line);) {
        std::istringstream fields(line);
        CgroupHierarchy hierarchy{};
        std::string ignored;
        std::string file_system_type;
        std::string super_options;
        fields >> ignored >> ignored >> ignored;
        fields >> hierarchy.mounted_cgroup >> hierarchy.mount_point;
        while (fields >> ignored && ignored != "-") continue;
        fields >> file_system_type >> ignored >> super_options;
        hierarchy.is_version_2 = file_system_type == "cgroup2";
        if (hierarchy.is_version_2 ||
            (file_system_type == "cgroup" && has_cpu_controller(super_options))) {
            hierarchies.push_back(hierarchy);
        }
    }
    return hierarchies;
}

/// Returns the path of the process's cgroup, relative to the mount point of `hierarchy`. Returns an
/// empty string if the cgroup is not visible below that mount point.
std::string get_process_cgroup_path(const std::string& root_directory,
                                    const CgroupHierarchy& hierarchy) {
    std::ifstream cgroups(root_directory + "/proc/self/cgroup");
    std::string hierarchy_id;
    std::string controllers;
    std::string path;
    while (std::getline(cgroups, hierarchy_id, ':') && std::getline(cgroups, controllers, ':') &&
           std::getline(cgroups, path)) {
        if (hierarchy.is_version_2 ? !controllers.empty() : !has_cpu_controller(controllers))
            continue;
        if (hierarchy.mounted_cgroup == "/") return path;
        const bool is_below_mount = (path + "/").starts_with(hierarchy.mounted_cgroup + "/");
        return is_below_mount ? path.substr(hierarchy.mounted_cgroup.size()) : "";
    }
    return "";
}

/// Returns the quota of the cgroup at `directory` in CPUs, or `std::nullopt` if it has none.
std::optional<std::size_t> read_cpu_quota(const std::string& directory, bool is_version_2) {
    long long quota_us = 0;  // An unlimited quota is written as "max" or -1.
    long long period_us = 0;
    if (is_version_2) {
        std::ifstream(directory + "/cpu.max") >> quota_us >> period_us;
    } else {
        std::ifstream(directory + "/cpu.cfs_quota_us") >> quota_us;
        std::ifstream(directory + "/cpu.cfs_period_us") >> period_us;
    }
    if (quota_us <= 0 || period_us <= 0) return std::nullopt;
    return static_cast<std::size_t>((quota_us + period_us - 1) / period_us);
}

}  // namespace

std::size_t get_physical_core_count() {
    // The hardware threads of one core all have the same list of siblings.
    std::set<std::string> sibling_lists;
    std::error_code ignored;
    for (const auto& cpu :
         std::filesystem::directory_iterator("/sys/devices/system/cpu", ignored)) {
        std::string siblings;
        if (std::ifstream(cpu.path() / "topology/thread_siblings_list") >> siblings)
            sibling_lists.insert(siblings);
    }
    return sibling_lists.empty() ? get_thread_affinity().size() : sibling_lists.size();
}

std::optional<std::size_t> find_cgroup_cpu_quota(const std::string& root_directory) {
    std::optional<std::size_t> min_quota;
    for (const CgroupHierarchy& hierarchy : list_cpu_hierarchies(root_directory)) {
        const std::string mount_directory = root_directory + hierarchy.mount_point;
        std::string directory =
            mount_directory + get_process_cgroup_path(root_directory, hierarchy);
        for (; directory.size() >= mount_directory.size(); directory.resize(directory.rfind('/'))) {
            const auto quota = read_cpu_quota(directory, hierarchy.is_version_2);
            if (quota && (!min_quota || *quota < *min_quota)) min_quota = quota;
        }
    }
    return min_quota;
}

}  // namespace PTL::os
