// Finds the median of each of many matrix-vector products, with a task for each. cuBLAS multiplies,
// Thrust sorts, and no worker blocks on either.

#include <PTL/PTL.hh>
#include <PTL/gpu.cuh>

#include <cublas_v2.h>
#include <thrust/execution_policy.h>
#include <thrust/sort.h>

#include <algorithm>
#include <iostream>
#include <vector>

namespace {

namespace gpu = PTL::gpu;

constexpr int size = 512;
constexpr int product_count = 200;

void check_cublas(cublasStatus_t status) {
    if (status != CUBLAS_STATUS_SUCCESS) throw std::runtime_error(cublasGetStatusString(status));
}

/// `Context::resource` creates one instance for each of PTL's streams, on first use.
struct CublasHandle {
    explicit CublasHandle(cudaStream_t stream) {
        check_cublas(cublasCreate(&handle));
        check_cublas(cublasSetStream(handle, stream));
    }
    cublasHandle_t handle = nullptr;
};

/// Gives Thrust the work item's scratch memory, which avoids a `cudaMalloc` and a `cudaFree` for
/// each call.
struct ScratchAllocator {
    using value_type = char;

    char* allocate(std::size_t bytes) const { return context->scratch<char>(bytes); }
    void deallocate(char* /*memory*/, std::size_t /*bytes*/) const {}

    gpu::Context* context;
};

/// Returns a small integer, so that sums of products are exact in any order.
__host__ __device__ float compute_element(std::size_t index, int seed) {
    return static_cast<float>(((index + 1) * (index + static_cast<std::size_t>(seed))) % 17);
}

PTL::Future<void> generate_elements(float* data, std::size_t count, int seed) {
    return gpu::for_each(count,
                         [=] __device__(std::size_t i) { data[i] = compute_element(i, seed); });
}

/// Submits the work that stores the median of one product in `*median`. Each GPU call takes the
/// futures that it depends on as its last arguments, and returns immediately.
PTL::Future<void> find_median(const float* matrix, int seed, float* median,
                              const PTL::Future<void>& matrix_ready) {
    // `buffer` is destroyed on return, but PTL reuses its memory only after the work completes.
    gpu::Buffer<float> buffer(std::size_t{2} * size);
    float* const vector = buffer.data();
    float* const product = vector + size;

    const auto multiply = [=](gpu::Context& context) {
        const float one = 1;
        const float zero = 0;
        check_cublas(cublasSgemv(context.resource<CublasHandle>().handle, CUBLAS_OP_N, size, size,
                                 &one, matrix, size, vector, 1, &zero, product, 1));
    };
    const auto sort = [=](gpu::Context& context) {
        const auto policy =
            thrust::cuda::par_nosync(ScratchAllocator{&context}).on(context.stream());
        thrust::sort(policy, product, product + size);
    };
    const auto multiplied =
        gpu::submit("multiply", multiply, matrix_ready, generate_elements(vector, size, seed));
    return gpu::copy(median, product + (size / 2), 1, gpu::submit("sort", sort, multiplied));
}

float compute_median_on_cpu(int seed) {
    std::vector<float> product(size);
    for (std::size_t i = 0; i < std::size_t{size} * size; ++i)
        product[i % size] += compute_element(i, 0) * compute_element(i / size, seed);
    std::ranges::nth_element(product, product.begin() + (size / 2));
    return product[size / 2];
}

}  // namespace

int main() try {
    gpu::Buffer<float> matrix(std::size_t{size} * size);
    gpu::PinnedBuffer<float> medians(product_count);
    const auto matrix_ready = generate_elements(matrix.data(), matrix.size(), 0);

    PTL::TaskGroup<void> group;
    for (int seed = 0; seed < product_count; ++seed)
        group.exec([&, seed] {
            return find_median(matrix.data(), seed, medians.data() + seed, matrix_ready);
        });
    group.join();

    int match_count = 0;
    for (int seed = 0; seed < product_count; ++seed)
        match_count += medians.data()[seed] == compute_median_on_cpu(seed) ? 1 : 0;
    std::cout << match_count << " of " << product_count << " medians match the CPU's\n";
    return match_count == product_count ? 0 : 1;
} catch (const std::exception& error) {
    std::cerr << "gpu_libraries: " << error.what() << '\n';
    return 1;
}
