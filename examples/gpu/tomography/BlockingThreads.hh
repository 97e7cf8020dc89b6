#pragma once

#include "Scan.hh"

#include <PTL/gpu/Handles.hh>

#include <memory>
#include <vector>

/// SIRT without PTL, as a baseline. Each thread owns a stream, claims whole slices, and launches
/// one kernel for each step. The stream orders the kernels, so a thread blocks only once per slice.
class BlockingThreads {
public:
    BlockingThreads(int device, int thread_count);

    void run_sirt(const Stack& stack, int iteration_count) const;

private:
    struct StreamDeleter {
        void operator()(cudaStream_t stream) const;
    };

    int device_;
    std::vector<std::unique_ptr<CUstream_st, StreamDeleter>> streams_;
};
