#pragma once

#include "Scan.hh"

#include <PTL/ThreadPool.hh>
#include <PTL/gpu.hh>

#include <functional>

/// Owns the device memory of a reconstruction: a copy of the scan, and initially zero images.
class DeviceStack {
public:
    explicit DeviceStack(const Scan& scan);

    Stack get_stack();
    void clear_images();
    /// Runs `::run_sirt` on the GPU, and returns when it is complete.
    void run_sirt(PTL::ThreadPool& pool, int iteration_count,
                  const std::function<void()>& on_iteration);
    Volume download_images() const;

private:
    Shape shape_;
    PTL::gpu::Buffer<Direction> directions_;
    PTL::gpu::Buffer<float> measured_;
    PTL::gpu::Buffer<float> residuals_;
    PTL::gpu::Buffer<float> images_;
};
