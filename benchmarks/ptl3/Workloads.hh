#pragma once

namespace bench {

// Workloads.cc is compiled twice, and defines one of these functions each time.
void add_original_benchmarks(int thread_count);
void add_ptl_benchmarks(int thread_count);

}  // namespace bench
