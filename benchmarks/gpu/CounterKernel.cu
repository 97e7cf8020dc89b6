#include "benchmarks/gpu/CounterKernel.hh"

#include <utility>

namespace bench {
namespace {

__device__ unsigned long long device_counter;

__global__ void increment_counter() {
    atomicAdd(&device_counter, 1);
}

}  // namespace

void launch_counter_kernel(cudaStream_t stream) {
    increment_counter<<<1, 1, 0, stream>>>();
}

std::size_t take_kernel_count() {
    static unsigned long long previous = 0;
    unsigned long long current = 0;
    check_cuda(cudaMemcpyFromSymbolAsync(&current, device_counter, sizeof current, 0,
                                         cudaMemcpyDefault, get_stream(0)));
    synchronize_stream(get_stream(0));
    return current - std::exchange(previous, current);
}

}  // namespace bench
