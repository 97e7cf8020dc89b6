#include "benchmarks/algorithms/Workloads.hh"
#include "benchmarks/harness/OpenMpTeam.hh"

#include <parallel/algorithm>

namespace bench {
namespace {

template <bool IsDynamic>
struct OpenMp : OpenMpTeam {
    using OpenMpTeam::OpenMpTeam;

    /// Returns a chunk size that is small enough to balance the skewed workloads.
    std::size_t get_chunk_size(std::size_t count) const {
        return (count / (256 * static_cast<std::size_t>(thread_count))) + 1;
    }

    void run_loop(std::size_t count, auto body) const {
        if constexpr (IsDynamic) {
#pragma omp parallel for schedule(dynamic, get_chunk_size(count)) firstprivate(body)
            for (std::size_t i = 0; i < count; ++i) body(i);
        } else {
#pragma omp parallel for schedule(static) firstprivate(body)
            for (std::size_t i = 0; i < count; ++i) body(i);
        }
    }

    void run_strided_loop(std::size_t end, std::size_t step, auto body) const {
#pragma omp parallel for schedule(static) firstprivate(body, step)
        for (std::size_t i = 0; i < end; i += step) body(i);
    }

    void for_each(auto& values, auto body) const {
        run_loop(values.size(), [body, data = values.data()](std::size_t i) { body(data[i]); });
    }

    auto compute_sum(std::size_t count, auto map) const {
        decltype(map(0)) total = 0;
        if constexpr (IsDynamic) {
#pragma omp parallel for schedule(dynamic, get_chunk_size(count)) firstprivate(map) \
    reduction(+ : total)
            for (std::size_t i = 0; i < count; ++i) total += map(i);
        } else {
#pragma omp parallel for schedule(static) firstprivate(map) reduction(+ : total)
            for (std::size_t i = 0; i < count; ++i) total += map(i);
        }
        return total;
    }

    /// A manual two-pass scan, because OpenMP's `scan` directive allocates a copy of the input.
    template <bool IsInclusive = true, class T>
    void inclusive_scan(const std::vector<T>& in, std::vector<T>& out) const {
        std::vector<T> totals(static_cast<std::size_t>(thread_count));
#pragma omp parallel
        {
            const auto thread_index = static_cast<std::size_t>(omp_get_thread_num());
            const T* const first = in.data() + (in.size() * thread_index / totals.size());
            const T* const last = in.data() + (in.size() * (thread_index + 1) / totals.size());
            totals[thread_index] = std::reduce(first, last);
#pragma omp barrier
            T* const output = out.data() + (first - in.data());
            const T prefix = std::reduce(totals.data(), &totals[thread_index]);
            if constexpr (IsInclusive) {
                std::inclusive_scan(first, last, output, std::plus<>(), prefix);
            } else {
                std::exclusive_scan(first, last, output, prefix);
            }
        }
    }

    void exclusive_scan(auto& in, auto& out) const { inclusive_scan<false>(in, out); }

    Histogram compute_histogram(std::size_t count, auto get_key) const {
        Histogram total{};
        std::uint32_t* const bins = total.data();
#pragma omp parallel for schedule(static) reduction(+ : bins[ : total.size()])
        for (std::size_t i = 0; i < count; ++i) ++bins[get_key(i)];
        return total;
    }

    void sort(auto& values, auto less) const {
        __gnu_parallel::sort(values.begin(), values.end(), less);
    }
};

}  // namespace

void add_openmp_algorithms(int thread_count) {
    add_algorithms<OpenMp<false>>("OpenMP", thread_count);
    const AlgorithmWorkloads<OpenMp<true>> dynamic("OpenMP, dynamic schedule", thread_count);
    dynamic.add_loops();
    dynamic.add_reductions();
}

}  // namespace bench
