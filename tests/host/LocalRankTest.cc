#include "tests/harness/Expectations.hh"
#include "tests/harness/ScopedEnvironment.hh"

#include <PTL/Host.hh>
#include <PTL/ThreadPool.hh>

#include <stdexcept>
#include <string>

namespace test {
namespace {

using EnvironmentVariables = std::initializer_list<std::pair<const char*, const char*>>;

/// Returns the local rank while `variables` are set, as "1 of 4" or "none".
std::string format_rank(EnvironmentVariables variables) {
    const ScopedEnvironment environment(variables);
    const auto local = PTL::local_rank();
    return local ? std::to_string(local->rank) + " of " + std::to_string(local->size) : "none";
}

TEST(LocalRank, IsReadFromEachLauncher) {
    EXPECT_EQ(format_rank({}), "none");
    EXPECT_EQ(
        format_rank({{"OMPI_COMM_WORLD_LOCAL_RANK", "1"}, {"OMPI_COMM_WORLD_LOCAL_SIZE", "4"}}),
        "1 of 4");
    EXPECT_EQ(format_rank({{"MPI_LOCALRANKID", "2"}, {"MPI_LOCALNRANKS", "3"}}), "2 of 3");
    EXPECT_EQ(format_rank({{"MV2_COMM_WORLD_LOCAL_RANK", "0"}, {"MV2_COMM_WORLD_LOCAL_SIZE", "1"}}),
              "0 of 1");
    EXPECT_EQ(format_rank({{"LOCAL_RANK", " 7\r"}, {"LOCAL_WORLD_SIZE", "\t8 "}}), "7 of 8");
    EXPECT_EQ(format_rank({{"LOCAL_RANK", "5"}}), "5 of 0");
    EXPECT_EQ(format_rank({{"LOCAL_RANK", "-1"}}), "none");
}

TEST(LocalRank, FindsOwnNodeInSlurmTaskList) {
    const auto format_rank_on_node = [](const char* node_index) {
        return format_rank({{"SLURM_LOCALID", "1"},
                            {"SLURM_NODEID", node_index},
                            {"SLURM_STEP_TASKS_PER_NODE", "4(x2),3,12(x10)"}});
    };
    EXPECT_EQ(format_rank_on_node("0"), "1 of 4");
    EXPECT_EQ(format_rank_on_node("1"), "1 of 4");
    EXPECT_EQ(format_rank_on_node("2"), "1 of 3");
    EXPECT_EQ(format_rank_on_node("12"), "1 of 12");
    EXPECT_THAT([&] { format_rank_on_node("13"); },
                throws_with_message<std::invalid_argument>("SLURM_STEP_TASKS_PER_NODE"));
    // A batch script's own process was not started by srun, so it has no size.
    EXPECT_EQ(format_rank({{"SLURM_LOCALID", "0"}, {"SLURM_TASKS_PER_NODE", "8"}}), "0 of 0");
}

TEST(LocalRank, PrefersInnerOfNestedLaunchers) {
    const ScopedEnvironment slurm{{"SLURM_LOCALID", "3"}, {"SLURM_STEP_TASKS_PER_NODE", "4"}};
    const ScopedEnvironment mpi{{"OMPI_COMM_WORLD_LOCAL_RANK", "0"},
                                {"OMPI_COMM_WORLD_LOCAL_SIZE", "1"}};
    EXPECT_EQ(format_rank({}), "0 of 1");
    EXPECT_EQ(format_rank({{"LOCAL_RANK", "5"}, {"LOCAL_WORLD_SIZE", "8"}}), "5 of 8");
}

TEST(LocalRank, ThrowsWithVariableNameIfMalformed) {
    const auto throws_invalid_argument = throws_with_message<std::invalid_argument>;
    EXPECT_THAT([] { format_rank({{"MPI_LOCALRANKID", "one"}}); },
                throws_invalid_argument("MPI_LOCALRANKID is \"one\""));
    EXPECT_THAT([] { format_rank({{"LOCAL_RANK", "0"}, {"LOCAL_WORLD_SIZE", "0"}}); },
                throws_invalid_argument("LOCAL_WORLD_SIZE is \"0\""));
    EXPECT_THAT([] { format_rank({{"LOCAL_RANK", "2"}, {"LOCAL_WORLD_SIZE", "2"}}); },
                throws_invalid_argument("less than LOCAL_WORLD_SIZE"));
    EXPECT_THAT([] { format_rank({{"SLURM_LOCALID", "0"}, {"SLURM_STEP_TASKS_PER_NODE", "4(x"}}); },
                throws_invalid_argument("is \"4(x\""));
}

TEST(LocalRank, ExplicitValueOverridesEnvironment) {
    PTL::set_local_rank(2, 1000);
    EXPECT_THAT([] { PTL::set_local_rank(3, 3); },
                throws_with_message<std::invalid_argument>("rank 3 of 3"));
    EXPECT_EQ(format_rank({{"LOCAL_RANK", "5"}}), "2 of 1000");
    EXPECT_EQ(PTL::ThreadPool().size(), 1U);
    PTL::clear_local_rank();
    EXPECT_EQ(format_rank({}), "none");
}

}  // namespace
}  // namespace test
