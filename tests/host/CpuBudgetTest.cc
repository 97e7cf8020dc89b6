#include "host/CpuBudget.hh"

#include "tests/harness/Expectations.hh"

#include <string>
#include <vector>

namespace test {
namespace {

using PTL::detail::CpuLimits;

CpuLimits make_limits(int allowed_cpu_count, int rank, int rank_count, std::size_t job_cpu_count) {
    return {.allowed_cpus = make_iota_vector(allowed_cpu_count),
            .cgroup_quota = std::nullopt,
            .local_rank = {.rank = rank, .size = rank_count, .source = ""},
            .job_cpu_count = job_cpu_count};
}

/// Returns the budget as "count: reason".
std::string format_budget(const CpuLimits& limits) {
    const auto [count, reason] = compute_cpu_budget(limits);
    return std::to_string(count) + ": " + reason;
}

TEST(CpuBudget, DividesCpusAmongUnboundRanks) {
    EXPECT_EQ(format_budget(make_limits(16, 0, 3, 16)), "6: 3 local ranks share 16 CPUs");
    EXPECT_EQ(format_budget(make_limits(16, 1, 3, 16)), "5: 3 local ranks share 16 CPUs");
    EXPECT_EQ(format_budget(make_limits(16, 2, 3, 16)), "5: 3 local ranks share 16 CPUs");
    EXPECT_EQ(format_budget(make_limits(2, 7, 8, 2)), "1: 8 local ranks share 2 CPUs");
}

TEST(CpuBudget, IsMaskOfBoundRankUnlessRanksShareIt) {
    EXPECT_EQ(format_budget(make_limits(8, 1, 2, 16)), "8: the affinity mask has 8 CPUs");
    EXPECT_EQ(format_budget(make_limits(1, 1, 2, 16)), "1: the affinity mask has 1 CPU");
    // Two ranks are bound to each socket.
    EXPECT_EQ(format_budget(make_limits(8, 1, 4, 16)), "4: 4 local ranks share 16 CPUs");
}

TEST(CpuBudget, DividesCgroupQuotaAmongRanks) {
    CpuLimits limits = make_limits(16, 0, 0, 0);
    limits.cgroup_quota = 4;
    EXPECT_EQ(format_budget(limits), "4: the cgroup's quota is 4 CPUs");
    limits.local_rank.size = 2;
    limits.job_cpu_count = 16;
    EXPECT_EQ(format_budget(limits), "2: 2 local ranks share 4 CPUs");
}

TEST(CpuBudget, PinsWorkersOfUnboundRanksToDistinctCpus) {
    const auto get_cpu_indices = [](const CpuLimits& limits) {
        std::vector<std::size_t> cpu_indices(4);
        for (std::size_t worker_index = 0; worker_index < cpu_indices.size(); ++worker_index)
            cpu_indices[worker_index] = get_worker_cpu_index(limits, worker_index);
        return cpu_indices;
    };
    EXPECT_THAT(get_cpu_indices(make_limits(8, 0, 2, 8)), ElementsAre(0, 2, 4, 6));
    EXPECT_THAT(get_cpu_indices(make_limits(8, 1, 2, 8)), ElementsAre(1, 3, 5, 7));
    EXPECT_THAT(get_cpu_indices(make_limits(4, 1, 2, 8)), ElementsAre(0, 1, 2, 3));
    EXPECT_THAT(get_cpu_indices(make_limits(3, 0, 0, 0)), ElementsAre(0, 1, 2, 0));
}

}  // namespace
}  // namespace test
