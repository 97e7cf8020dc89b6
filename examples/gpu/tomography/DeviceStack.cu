#include "DeviceStack.hh"

#include "Sirt.hh"

#include <PTL/gpu.cuh>

namespace {

namespace gpu = PTL::gpu;

/// The `Processor` for the GPU: `run_step` submits the step and returns its future immediately.
struct Gpu {
    template <class Step>
    static PTL::Future<void> run_step(const Step& step) {
        return gpu::for_each(Step::name, step.get_index_count(), step);
    }
};

}  // namespace

DeviceStack::DeviceStack(const Scan& scan)
    : shape_(scan.shape),
      directions_(gpu::upload(scan.directions).get()),
      measured_(gpu::upload(scan.measured).get()),
      residuals_(scan.measured.size()),
      images_(shape_.get_pixel_count(shape_.slice_count)) {
    clear_images();
}

Stack DeviceStack::get_stack() {
    return {.shape = shape_,
            .directions = directions_.data(),
            .measured = measured_.data(),
            .residuals = residuals_.data(),
            .images = images_.data()};
}

void DeviceStack::clear_images() {
    gpu::fill(images_.data(), images_.size(), 0).get();
}

void DeviceStack::run_sirt(PTL::ThreadPool& pool, int iteration_count,
                           const std::function<void()>& on_iteration) {
    ::run_sirt<Gpu>(pool, get_stack(), iteration_count, on_iteration);
}

Volume DeviceStack::download_images() const {
    return gpu::download(images_).get();
}
