#include "benchmarks/algorithms/Workloads.hh"
#include "benchmarks/harness/TbbArena.hh"

#include <tbb/enumerable_thread_specific.h>
#include <tbb/parallel_for.h>
#include <tbb/parallel_for_each.h>
#include <tbb/parallel_reduce.h>
#include <tbb/parallel_scan.h>
#include <tbb/parallel_sort.h>

#include <utility>

namespace bench {
namespace {

using Range = tbb::blocked_range<std::size_t>;

struct Tbb : TbbArena {
    using TbbArena::TbbArena;

    void run_loop(std::size_t count, auto body) {
        const auto chunk = [body](const Range& range) {
            for (std::size_t i = range.begin(), end = range.end(); i < end; ++i) body(i);
        };
        arena.execute([&] { tbb::parallel_for(Range(0, count), chunk); });
    }

    void run_strided_loop(std::size_t end, std::size_t step, auto body) {
        arena.execute([&] { tbb::parallel_for(std::size_t{0}, end, step, body); });
    }

    void for_each(auto& values, auto body) {
        arena.execute([&] { tbb::parallel_for_each(values, body); });
    }

    auto compute_sum(std::size_t count, auto map) {
        using T = decltype(map(0));
        const auto chunk = [map](const Range& range, T total) {
            for (std::size_t i = range.begin(), end = range.end(); i < end; ++i) total += map(i);
            return total;
        };
        return arena.execute(
            [&] { return tbb::parallel_reduce(Range(0, count), T(), chunk, std::plus<>()); });
    }

    template <bool IsInclusive = true, class T>
    void inclusive_scan(std::vector<T>& in, std::vector<T>& out) {
        const auto chunk = [input = in.data(), output = out.data()](const Range& range, T total,
                                                                    bool is_final) {
            if (!is_final)
                return std::accumulate(input + range.begin(), input + range.end(), total);
            for (std::size_t i = range.begin(), end = range.end(); i < end; ++i) {
                const T prefix = std::exchange(total, total + input[i]);
                output[i] = IsInclusive ? total : prefix;
            }
            return total;
        };
        arena.execute([&] { tbb::parallel_scan(Range(0, in.size()), T(), chunk, std::plus<>()); });
    }

    void exclusive_scan(auto& in, auto& out) { inclusive_scan<false>(in, out); }

    Histogram compute_histogram(std::size_t count, auto get_key) {
        tbb::enumerable_thread_specific<Histogram> partials;
        const auto chunk = [&partials, get_key](const Range& range) {
            Histogram& local = partials.local();
            for (std::size_t i = range.begin(), end = range.end(); i < end; ++i)
                ++local[get_key(i)];
        };
        arena.execute([&] { tbb::parallel_for(Range(0, count), chunk); });
        Histogram total{};
        for (const Histogram& partial : partials) merge_histogram(total, partial);
        return total;
    }

    void sort(auto& values, auto less) {
        arena.execute([&] { tbb::parallel_sort(values.begin(), values.end(), less); });
    }
};

}  // namespace

void add_tbb_algorithms(int thread_count) {
    add_algorithms<Tbb>("oneTBB", thread_count);
}

}  // namespace bench
