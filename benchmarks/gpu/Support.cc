#include "benchmarks/gpu/Support.hh"

#include "benchmarks/harness/Benchmark.hh"

#include <PTL/ThreadPool.hh>

#include <atomic>
#include <stdexcept>
#include <vector>

namespace bench {

void add_gpu_benchmark(const Row& row, const std::string& library,
                       const std::function<Iteration()>& prepare) {
    add_timed_benchmark(row, library, [prepare](benchmark::State& state) {
        return time_and_verify(state, true, prepare());
    });
}

void check_cuda(cudaError_t status) {
    if (status != cudaSuccess) throw std::runtime_error(cudaGetErrorString(status));
}

std::size_t get_thread_count() {
    return PTL::default_pool().size();
}

void run_on_all_threads(const std::function<void(std::size_t)>& body) {
    std::atomic<std::size_t> next_index{0};
    PTL::default_pool().execute_on_all_threads([&] { body(next_index++); });
}

cudaStream_t get_stream(std::size_t thread_index) {
    static const std::vector<cudaStream_t> streams = [] {
        std::vector<cudaStream_t> created(get_thread_count());
        for (cudaStream_t& stream : created)
            check_cuda(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
        return created;
    }();
    return streams[thread_index];
}

void synchronize_stream(cudaStream_t stream) {
    check_cuda(cudaStreamSynchronize(stream));
}

}  // namespace bench
