#pragma once

#include <omp.h>

namespace bench {

/// Sets the size of OpenMP's thread team, which includes the main thread.
struct OpenMpTeam {
    explicit OpenMpTeam(int count) : thread_count(count) { omp_set_num_threads(thread_count); }

    /// Stops the team's threads, which would otherwise spin while the next library is timed.
    ~OpenMpTeam() { omp_pause_resource_all(omp_pause_soft); }

    OpenMpTeam(const OpenMpTeam&) = delete;
    OpenMpTeam& operator=(const OpenMpTeam&) = delete;

    int thread_count;
};

}  // namespace bench
