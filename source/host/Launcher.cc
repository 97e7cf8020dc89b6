#include "host/Launcher.hh"

#include "PTL/GetEnv.hh"

#include <array>
#include <format>
#include <sstream>

namespace PTL::detail {
namespace {

struct LauncherVariableNames {
    const char* rank;
    const char* size;
};

/// In order of precedence.
constexpr std::array<LauncherVariableNames, 5> launchers{{
    {.rank = "OMPI_COMM_WORLD_LOCAL_RANK", .size = "OMPI_COMM_WORLD_LOCAL_SIZE"},  // Open MPI
    {.rank = "MPI_LOCALRANKID", .size = "MPI_LOCALNRANKS"},  // MPICH and Intel MPI
    {.rank = "MV2_COMM_WORLD_LOCAL_RANK", .size = "MV2_COMM_WORLD_LOCAL_SIZE"},  // MVAPICH2
    {.rank = "MVP_COMM_WORLD_LOCAL_RANK", .size = "MVP_COMM_WORLD_LOCAL_SIZE"},  // MVAPICH
    {.rank = "LOCAL_RANK", .size = "LOCAL_WORLD_SIZE"},                          // torchrun
}};

/// Returns the value of the variable `name`, or `std::nullopt` if it is unset. Throws unless the
/// value is an integer of at least `min_value`.
std::optional<int> read_integer_env(const std::string& name, int min_value) {
    const std::string text = read_env(name);
    if (text.empty()) return std::nullopt;
    int value = 0;
    if (try_parse_value(text, value) && value >= min_value) return value;
    throw_invalid_env(name, text, std::format("an integer of at least {}", min_value));
}

std::optional<LocalRank> read_launcher_rank(const LauncherVariableNames& names) {
    // PyTorch uses the rank -1 for a process that is not distributed.
    if (read_env(names.rank) == "-1") return std::nullopt;
    const std::optional<int> rank = read_integer_env(names.rank, 0);
    if (!rank) return std::nullopt;
    const int size = read_integer_env(names.size, 1).value_or(0);
    if (size != 0 && *rank >= size) {
        throw_invalid_env(names.rank, std::to_string(*rank),
                          std::format("less than {}, which is {}", names.size, size));
    }
    return LocalRank{.rank = *rank, .size = size, .source = names.rank};
}

/// Returns the number of Slurm tasks on this node, or 0 if the process was not started by srun, as
/// is true of a batch script's own process.
///
/// Slurm lists the counts of all nodes with run-length encoding: "4(x2),3" means 4, 4 and 3.
int read_slurm_task_count() {
    const std::string name = "SLURM_STEP_TASKS_PER_NODE";
    const std::string text = read_env(name);
    if (text.empty()) return 0;
    int node_index = read_integer_env("SLURM_NODEID", 0).value_or(0);
    std::istringstream list(text);
    for (int task_count = 0; list >> task_count && task_count > 0; list.ignore()) {
        int node_count = 1;
        if (list.peek() == '(' &&
            (!(list.ignore(2) >> node_count) || node_count <= 0 || list.get() != ')'))
            break;
        if (node_index < node_count) return task_count;
        node_index -= node_count;
    }
    throw_invalid_env(name, text, "a list such as 4(x2),3 that includes node SLURM_NODEID");
}

std::optional<LocalRank> read_slurm_rank() {
    const std::string name = "SLURM_LOCALID";
    const std::optional<int> rank = read_integer_env(name, 0);
    if (!rank) return std::nullopt;
    const int size = read_slurm_task_count();
    return LocalRank{.rank = *rank, .size = *rank < size ? size : 0, .source = name};
}

}  // namespace

std::optional<LocalRank> find_launcher_rank() {
    std::optional<LocalRank> sole_rank;
    for (const LauncherVariableNames& names : launchers) {
        std::optional<LocalRank> rank = read_launcher_rank(names);
        if (rank && rank->size != 1) return rank;
        // The only rank on a host may itself be a launcher, as in `mpirun -N 1 torchrun`.
        if (!sole_rank) sole_rank = std::move(rank);
    }
    // Slurm comes last, because its variables are stale when another launcher runs inside its job.
    return sole_rank ? sole_rank : read_slurm_rank();
}

}  // namespace PTL::detail
