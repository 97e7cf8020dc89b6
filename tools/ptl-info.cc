// Reports the CPUs and the GPU that PTL would select for a program launched in the same way, and
// the reasons.

#include "SystemInfo.hh"

#include <CLI/CLI.hpp>
#include <nlohmann/json.hpp>

#include <algorithm>
#include <format>
#include <iostream>
#include <sstream>

namespace {

using Json = nlohmann::ordered_json;

/// Formats the sorted list `cpus` as ranges, such as "0-3,8".
std::string format_cpu_list(const std::vector<int>& cpus) {
    std::string text;
    for (auto first = cpus.begin(); first != cpus.end();) {
        auto last = std::adjacent_find(first, cpus.end(),
                                       [](int cpu, int next) { return next != cpu + 1; });
        if (last == cpus.end()) --last;
        text += (text.empty() ? "" : ",") + std::to_string(*first);
        if (last != first) text += '-' + std::to_string(*last);
        first = last + 1;
    }
    return text;
}

void print_text(const SystemInfo& system_info, std::ostream& out) {
    const auto print_label = [&out](const char* label) -> std::ostream& {
        return out << std::format("  {:<25}", label);
    };
    out << "host " << system_info.host_name << '\n';
    print_label("hash") << system_info.host_hash << '\n';
    print_label("CPUs") << system_info.cpu_count << '\n';
    print_label("physical cores") << system_info.core_count << '\n';

    out << "process " << system_info.process_id << '\n';
    if (const auto& local_rank = system_info.local_rank) {
        print_label("local rank") << local_rank->rank
                                  << (local_rank->size != 0
                                          ? " of " + std::to_string(local_rank->size)
                                          : "")
                                  << ", from " << local_rank->source << '\n';
    }
    print_label("allowed CPUs") << format_cpu_list(system_info.limits.allowed_cpus) << '\n';
    if (system_info.limits.cgroup_quota)
        print_label("CPU quota") << *system_info.limits.cgroup_quota << '\n';
    print_label("default pool size")
        << system_info.pool_size.count << ": " << system_info.pool_size.reason << '\n';

    for (const auto& [info, nearby_cpus] : system_info.gpus) {
        out << describe(info);
        print_label("nearby CPUs")
            << (nearby_cpus.empty() ? "unknown" : format_cpu_list(nearby_cpus)) << '\n';
    }

    const std::vector<int>& candidates = system_info.ranking.candidates;
    out << "selection\n";
    print_label("device") << (candidates.empty() ? "none" : std::to_string(candidates.front()))
                          << '\n';
    print_label("reason") << system_info.ranking.reason << '\n';
    for (std::size_t i = 1; i < candidates.size(); ++i)
        print_label("else") << candidates[i] << '\n';
    for (const std::string& refusal : system_info.ranking.refusals)
        print_label("refused") << refusal << '\n';

    out << "build\n";
    for (const auto& [name, version] : system_info.build)
        print_label(name) << (version.empty() ? "none" : version) << '\n';
}

Json convert_to_json(const SystemInfo::Gpu& gpu) {
    const PTL::gpu::DeviceInfo& info = gpu.info;
    return {{"ordinal", info.ordinal},
            {"name", info.name},
            {"pci_bus_id", info.pci_bus_id},
            {"compute_major", info.compute_major},
            {"compute_minor", info.compute_minor},
            {"compute_mode", name_of(info.compute_mode)},
            {"multiprocessor_count", info.multiprocessor_count},
            {"max_threads_per_block", info.max_threads_per_block},
            {"warp_size", info.warp_size},
            {"shared_memory_per_block", info.shared_memory_per_block},
            {"total_memory", info.total_memory},
            {"memory_bandwidth", info.memory_bandwidth},
            {"integrated", info.integrated},
            {"nearby_cpus", gpu.nearby_cpus}};
}

Json convert_to_json(const SystemInfo& system_info) {
    Json document;
    document["host"] = {{"name", system_info.host_name},
                        {"hash", system_info.host_hash},
                        {"cpus", system_info.cpu_count},
                        {"cores", system_info.core_count}};

    Json local_rank;
    if (system_info.local_rank) {
        local_rank = {
            {"rank", system_info.local_rank->rank},
            {"size",
             system_info.local_rank->size != 0 ? Json(system_info.local_rank->size) : Json()},
            {"source", system_info.local_rank->source}};
    }
    document["process"] = {
        {"id", system_info.process_id},
        {"local_rank", local_rank},
        {"allowed_cpus", system_info.limits.allowed_cpus},
        {"cpu_quota",
         system_info.limits.cgroup_quota ? Json(*system_info.limits.cgroup_quota) : Json()},
        {"default_pool_size", system_info.pool_size.count},
        {"reason", system_info.pool_size.reason}};

    document["devices"] = Json::array();
    for (const SystemInfo::Gpu& gpu : system_info.gpus)
        document["devices"].push_back(convert_to_json(gpu));

    const auto& [candidates, reason, refusals] = system_info.ranking;
    document["selection"] = {{"device", candidates.empty() ? Json() : Json(candidates.front())},
                             {"reason", reason},
                             {"candidates", candidates},
                             {"refusals", refusals}};

    for (const auto& [name, version] : system_info.build)
        document["build"][name] = version.empty() ? Json() : Json(version);
    return document;
}

}  // namespace

int main(int argc, char** argv) try {
    CLI::App app("Reports which CPUs and which GPU PTL would select here, and why.");
    bool prints_json = false;
    app.add_flag("--json", prints_json, "Print one line of JSON");
    app.set_version_flag("--version", PTL_INFO_VERSION);
    try {
        app.parse(argc, argv);
    } catch (const CLI::Success& request) {
        return app.exit(request);
    }

    const SystemInfo system_info = SystemInfo::query();
    std::ostringstream report;
    if (prints_json) {
        report << convert_to_json(system_info).dump(-1, ' ', false, Json::error_handler_t::replace)
               << '\n';
    } else {
        print_text(system_info, report);
    }
    // One write keeps the reports of different MPI ranks from interleaving.
    if (std::cout << report.str() << std::flush) return 0;
    throw std::runtime_error("cannot write to standard output");
} catch (const std::exception& error) {
    std::cerr << "ptl-info: " << error.what() << '\n';
    return 1;
}
