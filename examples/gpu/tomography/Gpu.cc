#include "Gpu.hh"

#include "DeviceStack.hh"

bool has_gpu() {
    return PTL::gpu::device_count() != 0;
}

std::string select_gpu() {
    return PTL::gpu::device_info(PTL::gpu::select_device()).name;
}

Volume reconstruct_on_gpu(PTL::ThreadPool& pool, const Scan& scan, int iteration_count,
                          Progress& progress) {
    DeviceStack device(scan);
    device.run_sirt(pool, iteration_count, [&] { progress.advance(); });
    return device.download_images();
}
