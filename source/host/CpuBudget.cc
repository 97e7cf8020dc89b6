#include "host/CpuBudget.hh"

#include "PTL/detail/os/Assert.hh"
#include "PTL/detail/support/Math.hh"
#include "host/Launcher.hh"
#include "os/Affinity.hh"
#include "os/CpuCount.hh"

#include <algorithm>
#include <format>

namespace PTL::detail {
namespace {

/// Returns the number of CPUs that all local ranks have together.
///
/// A rank that has its launcher's mask was not bound, so the other ranks have that mask too. Bound
/// ranks divide all available CPUs, and may still share some, as when several are bound to a
/// socket.
std::size_t get_job_cpu_count(const std::vector<int>& allowed_cpus) {
    const std::optional<LocalRank> launcher_rank = find_launcher_rank();
    if (launcher_rank && os::get_launcher_affinity(launcher_rank->source) == allowed_cpus)
        return allowed_cpus.size();
    return os::get_available_cpu_count();
}

std::string format_cpu_count(std::size_t cpu_count) {
    return std::format("{} {}", cpu_count, cpu_count == 1 ? "CPU" : "CPUs");
}

}  // namespace

CpuLimits CpuLimits::query_limits() {
    CpuLimits limits{.allowed_cpus = os::get_thread_affinity(),
                     .cgroup_quota = os::find_cgroup_cpu_quota(),
                     .local_rank = PTL::local_rank().value_or(LocalRank())};
    if (limits.local_rank.size > 1) limits.job_cpu_count = get_job_cpu_count(limits.allowed_cpus);
    return limits;
}

CpuBudget compute_cpu_budget(const CpuLimits& limits) {
    const std::size_t allowed_count = limits.allowed_cpus.size();
    const std::size_t quota = limits.cgroup_quota.value_or(SIZE_MAX);
    CpuBudget budget{.count = allowed_count,
                     .reason = "the affinity mask has " + format_cpu_count(allowed_count)};
    if (quota < allowed_count)
        budget = {.count = quota, .reason = "the cgroup's quota is " + format_cpu_count(quota)};
    if (limits.local_rank.size <= 1) return budget;

    const auto rank = static_cast<std::size_t>(limits.local_rank.rank);
    const auto rank_count = static_cast<std::size_t>(limits.local_rank.size);
    const std::size_t shared_count = std::min(limits.job_cpu_count, quota);
    // The lowest ranks receive the remainder of the division.
    const std::size_t share = rank < shared_count ? ceil_div(shared_count - rank, rank_count) : 1;
    if (share >= budget.count) return budget;
    return {.count = share,
            .reason =
                std::format("{} local ranks share {}", rank_count, format_cpu_count(shared_count))};
}

std::size_t get_worker_cpu_index(const CpuLimits& limits, std::size_t worker_index) noexcept {
    const std::size_t allowed_count = limits.allowed_cpus.size();
    PTL_ASSERT(allowed_count != 0);
    if (limits.job_cpu_count != allowed_count) return worker_index % allowed_count;
    const auto rank = static_cast<std::size_t>(limits.local_rank.rank);
    const auto rank_count = static_cast<std::size_t>(limits.local_rank.size);
    return ((worker_index * rank_count) + rank) % allowed_count;
}

}  // namespace PTL::detail
