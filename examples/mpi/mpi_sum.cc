// Sums an array that is distributed over the ranks of an MPI job: mpirun -n 4 mpi_sum
// PTL reads the local rank from the launcher's environment. It divides the host's CPUs among the
// ranks' pools and spreads the ranks over the GPUs, with no configuration in the program.

#include <PTL/PTL.hh>
#include <PTL/gpu.hh>

#include <mpi.h>

#include <cstdint>
#include <format>
#include <iostream>
#include <vector>

namespace {

namespace gpu = PTL::gpu;

constexpr std::size_t array_size = 50'000'017;
constexpr std::size_t block_size = 1 << 20;

/// Generates `count` elements of the array in `block`, starting at index `first`, and sums them on
/// the GPU if there is one.
PTL::Future<std::int64_t> sum_block(int* block, std::size_t first, std::size_t count) {
    for (std::size_t i = 0; i < count; ++i) block[i] = static_cast<int>((first + i) % 1000);
    if (gpu::device_count() == 0) return gpu::sum(block, count);
    gpu::Buffer<int> buffer(count);
    return gpu::sum(buffer.data(), count, gpu::copy(buffer.data(), block, count));
}

std::int64_t sum_local_part(std::size_t rank, std::size_t rank_count) {
    const std::size_t first = array_size * rank / rank_count;
    std::vector<int> part((array_size * (rank + 1) / rank_count) - first);

    PTL::ThreadPool pool;
    PTL::TaskGroup<std::int64_t> total(std::plus<>{}, &pool);
    for (std::size_t offset = 0; offset < part.size(); offset += block_size)
        total.exec(sum_block, &part[offset], first + offset,
                   std::min(block_size, part.size() - offset));
    const std::int64_t sum = total.join();

    const std::string device =
        gpu::device_count() == 0 ? "no GPU" : std::format("GPU {}", gpu::this_device());
    // One write keeps the lines of different ranks from interleaving.
    std::cout << std::format("rank {} on {}: pool of {}, {}\n", rank, PTL::host_name(), pool.size(),
                             device)
              << std::flush;
    return sum;
}

}  // namespace

int main(int argc, char** argv) {
    int provided = 0;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);  // Workers make no MPI calls.
    int rank = 0;
    int rank_count = 0;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &rank_count);

    std::int64_t sum = 0;
    try {
        sum = sum_local_part(static_cast<std::size_t>(rank), static_cast<std::size_t>(rank_count));
    } catch (const std::exception& error) {
        std::cerr << "mpi_sum: " << error.what() << '\n';
        MPI_Abort(MPI_COMM_WORLD, 1);  // The other ranks would block indefinitely.
    }
    MPI_Allreduce(MPI_IN_PLACE, &sum, 1, MPI_INT64_T, MPI_SUM, MPI_COMM_WORLD);
    if (rank == 0) std::cout << "sum " << sum << '\n';
    MPI_Finalize();
}
