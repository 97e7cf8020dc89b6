#include "benchmarks/harness/OpenMpTeam.hh"
#include "benchmarks/tasks/Workloads.hh"

namespace bench {
namespace {

struct OpenMp : OpenMpTeam {
    using OpenMpTeam::OpenMpTeam;

    /// Stands for the children of the current task, which OpenMP tracks implicitly.
    struct Group {};

    static Group make_group() { return {}; }

    static void spawn(Group& /*group*/, auto function) {
#pragma omp task firstprivate(function)
        function();
    }

    static void wait(Group& /*group*/) {
#pragma omp taskwait
    }

    static auto run_task(auto function) {
        if constexpr (std::is_void_v<decltype(function())>) {
#pragma omp parallel
#pragma omp single nowait
            function();
        } else {
            decltype(function()) result{};
            run_task([&] { result = function(); });
            return result;
        }
    }

    static void submit_fill(auto fill) {
        run_task([fill] { run_fill<OpenMp>(make_group(), fill); });
    }

    static void multiply_matrices(MatrixProduct& product, unsigned side) {
#pragma omp parallel for collapse(2) schedule(dynamic)
        for (unsigned row = 0; row < side; ++row) {
            for (unsigned column = 0; column < side; ++column) {
                for (unsigned inner = 0; inner < side; ++inner)
                    product.multiply_blocks(
                        {.row = row, .column = column, .inner = inner, .side = 1});
            }
        }
    }
};

}  // namespace

void add_openmp_tasks(int thread_count) {
    TaskWorkloads<OpenMp>("OpenMP", thread_count).add_openmp_subset();
}

}  // namespace bench
