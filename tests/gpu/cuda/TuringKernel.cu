// A kernel that is compiled only for compute capability 7.5, so newer devices have no image of it.

#include <PTL/gpu/KernelImage.cuh>

namespace test {
namespace {

__global__ void turing_kernel() {}

}  // namespace

PTL::gpu::KernelImage get_turing_kernel_image() {
    return PTL::gpu::image_of(turing_kernel);
}

}  // namespace test
