// Helpers that the GPU benchmarks share. All rows use PTL's default pool. This header includes no
// PTL header, so that the baselines are compiled without PTL.
#pragma once

#include "benchmarks/harness/Row.hh"

#include <cuda_runtime_api.h>

#include <functional>
#include <string>

namespace bench {

// Each function registers the benchmarks of one source file.
void add_buffers();
void add_copies();
void add_graphs();
void add_launches();
void add_loops();
void add_overlap();
void add_reductions();
void add_stf_launches();
void add_taskflow_launches();
void add_tomography();

/// Runs one iteration of a workload, and returns true if its results are correct.
using Iteration = std::function<bool()>;

/// Registers the iteration that `prepare` returns as the implementation of `row` by `library`.
/// Neither `prepare` nor the first iteration is timed.
void add_gpu_benchmark(const Row& row, const std::string& library,
                       const std::function<Iteration()>& prepare);

/// Throws `std::runtime_error` unless `status` is `cudaSuccess`.
void check_cuda(cudaError_t status);

/// Returns the size of the default pool, which is also the thread count of the baselines.
std::size_t get_thread_count();

/// Calls `body(thread_index)` once on each worker of the default pool.
void run_on_all_threads(const std::function<void(std::size_t)>& body);

/// Returns the non-blocking stream for `thread_index`, which must be below `get_thread_count()`.
cudaStream_t get_stream(std::size_t thread_index);

void synchronize_stream(cudaStream_t stream);

}  // namespace bench
